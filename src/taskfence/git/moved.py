"""Reconnecting a repository and its linked worktrees after the project's folder has moved.

They point at each other by absolute paths. `git worktree repair` would also make a copy of a
repository take over the original's worktrees, so only pointers that lead nowhere are mended.
"""

from __future__ import annotations

import os

from taskfence.git.hook_files import LAUNCHER
from taskfence.system import storage


def reconnect_worktrees(common_dir: str) -> None:
    """Mends the pointers, but only in a clone where `init` has run."""
    if not os.path.exists(f"{common_dir}/{LAUNCHER}"):
        return
    for name in storage.names_in(f"{common_dir}/worktrees"):
        admin = f"{common_dir}/worktrees/{name}"
        recorded = storage.read_line(f"{admin}/gitdir")
        if not os.path.isabs(recorded) or _pointer_in(recorded) == admin:
            continue
        for marker in (recorded, *_moved_along(recorded, os.path.dirname(common_dir))):
            old_admin = _pointer_in(marker)
            was_this_one = os.path.isabs(old_admin) and old_admin.endswith(f"/worktrees/{name}")
            if was_this_one and not os.path.exists(os.path.dirname(os.path.dirname(old_admin))):
                # In this order, a kill between the two leaves something to recognise.
                storage.publish(f"{admin}/gitdir", os.fsencode(f"{marker}\n"))
                storage.publish(marker, os.fsencode(f"gitdir: {admin}\n"))
                break


def _moved_along(marker: str, root: str) -> list[str]:
    """Where a worktree's `.git` may be now, if it lay in the folder that moved or beside it."""
    parts = marker.split("/")
    tails = ["/".join(parts[start:]) for start in range(1, len(parts) - 1)]
    return [f"{top}/{tail}" for top in (root, os.path.dirname(root)) for tail in tails]


def _pointer_in(marker: str) -> str:
    return storage.read_line(marker).partition("gitdir: ")[2]
