"""The refs and files that something was built from, as they then were."""

from __future__ import annotations

import os

from taskfence.system import storage

Witnesses = dict[str, tuple[bool, object]]


def observe(path: str, by_content: bool) -> tuple[bool, object]:
    """Refs are compared by content, and larger files by their signature."""
    if by_content:
        return True, storage.read(path)
    return False, storage.signature(os.path.realpath(path) if os.path.islink(path) else path)


def unchanged(witnesses: Witnesses) -> bool:
    return all(observe(path, was[0]) == was for path, was in witnesses.items())
