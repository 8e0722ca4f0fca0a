"""The files that something was worked out from. It holds for as long as none of them changes."""

from __future__ import annotations

import os

from taskfence.system.storage import read, signature

Witnesses = dict[str, tuple[bool, object]]  # By path: what `observe` gave for each then.


def observe(path: str, by_content: bool) -> tuple[bool, object]:
    """Refs are compared by content, and larger files by their signature."""
    if by_content:
        return True, read(path)
    return False, signature(os.path.realpath(path) if os.path.islink(path) else path)


def unchanged(witnesses: Witnesses) -> bool:
    return all(
        observe(path, by_content) == (by_content, was)
        for path, (by_content, was) in witnesses.items()
    )
