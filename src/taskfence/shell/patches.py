"""Codex's `*** Begin Patch` format."""

from __future__ import annotations

import os

from taskfence.system.paths import Speller

from .effects import CHANGE, DELETE, EDIT, UNKNOWN, Write

_ADD = "*** Add File:"
_UPDATE = "*** Update File:"
_DELETE = "*** Delete File:"
_MOVE = "*** Move to:"
_KINDS = {_ADD: CHANGE, _UPDATE: EDIT, _DELETE: DELETE, _MOVE: CHANGE}


def patch_writes(text: str, cwd: str) -> list[Write]:
    """The writes that `apply_patch` would make, run in `cwd`."""
    writes, speller = [], Speller()
    for name, kind in patched_names(text):
        if UNKNOWN not in name:
            # Codex takes `link/..` out before the system can follow the link.
            path = os.path.normpath(os.path.join(cwd, name))
            folder, last = os.path.split(path)
            # Deleting a symlink removes the link; writing goes through it.
            path = os.path.join(_real(folder), last) if kind == DELETE else _real(path)
            writes.append(Write(speller.path(path), kind))
    return list(dict.fromkeys(writes))


def patched_names(text: str) -> list[tuple[str, str]]:
    """Each file as the patch spells it, with the kind of write."""
    names: list[tuple[str, str]] = []
    updating = False
    for line in text.split("\n"):
        # Codex trims a header, but inside an update a leading space marks a line of context.
        header = line if updating else line.lstrip()
        if not header.startswith(tuple(_KINDS)):
            continue
        # Any space after the first is a part of the name.
        if not (name := header.partition(":")[2].rstrip().removeprefix(" ")):
            continue
        if header.startswith(_MOVE) and updating:
            names[-1] = (names[-1][0], DELETE)
        names.append((name, _KINDS[header.partition(":")[0] + ":"]))
        updating = header.startswith((_UPDATE, _MOVE))
    return names


def _real(path: str) -> str:
    try:
        return os.path.realpath(path)
    except (OSError, ValueError):
        return os.path.abspath(path)
