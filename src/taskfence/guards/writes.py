"""Where writes land: the checkout of each path, and the files that a folder stands for."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.git.checkout import checkouts_around

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts


def by_checkout(
    checkouts: GuardedCheckouts, paths: Iterable[str]
) -> dict[GuardedCheckout, dict[str, str]]:
    """For each checkout, the real paths in it, by their name from its root."""
    grouped: dict[GuardedCheckout, dict[str, str]] = {}
    for path in paths:
        if guarded := checkouts.holding(path):
            grouped.setdefault(guarded, {})[guarded.checkout.relative(path)] = path
    return grouped


def everything_below(checkouts: GuardedCheckouts, folder: str) -> list[str]:
    """The paths that removing `folder` would write, less those that git ignores."""
    guarded = checkouts.around(folder)
    paths = _files_below(guarded, folder) if guarded else []
    for checkout in [each.checkout for each in checkouts.repositories]:
        for root in (checkout.main_root, *(each.root for each in checkout.linked_worktrees())):
            if root.startswith(folder.rstrip("/") + "/") and (inner := checkouts.around(root)):
                paths += _files_below(inner, root)
    return paths


def _files_below(guarded: GuardedCheckout, folder: str) -> list[str]:
    from taskfence.git.working_tree import files_below

    checkout, policy = guarded.checkout, guarded.board.policy_paths
    name = checkout.relative(folder)
    if layout.is_inside(name, ".git"):
        return [folder]
    names = files_below(checkout.git, name)
    # Git lists a submodule as one path, and knows nothing of a folder inside one.
    listed = [f"{checkout.root}/{each}" for each in names]
    for inside in [folder, *filter(os.path.isdir, listed)]:
        inner = next(checkouts_around(inside), checkout)
        if inner.root != checkout.root and not inner.name:
            below = files_below(inner.git, inner.relative(inside))
            names += [checkout.relative(f"{inner.root}/{each}") for each in below]
    names += [path for path in policy if not name or layout.is_inside(path, name)]
    return [path for each in names if os.path.lexists(path := f"{checkout.root}/{each}")]


def real_path(folder: str, typed: str) -> str:
    """The folders above are resolved. A symlink that is itself named stays what it is."""
    parent, name = os.path.split(os.path.abspath(os.path.join(folder, typed)))
    return os.path.join(os.path.realpath(parent), name)
