"""Judging writes to files on disk, each in the checkout where it really lands."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.ownership import POLICY_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts


def by_checkout(
    checkouts: GuardedCheckouts, paths: Iterable[str]
) -> dict[GuardedCheckout, dict[str, str]]:
    """For each scene, the real paths in it, by their name from its root."""
    grouped: dict[GuardedCheckout, dict[str, str]] = {}
    for path in paths:
        if guarded := checkouts.holding(path):
            grouped.setdefault(guarded, {})[guarded.checkout.relative(path)] = path
    return grouped


def judge_files(
    guarded: GuardedCheckout, actor: Actor, paths: Collection[str], moves: bool = False
) -> list[Violation]:
    """`moves` says that the paths are the two ends of renames."""
    fence = guarded.fence(actor)
    violations = fence.judge_all(paths, lambda _task: moves)
    # Asking git what is ignored takes a process, so it waits until the answer matters.
    if doubtful := [each.path for each in violations if each.reason != POLICY_FILE]:
        from taskfence.git.working_tree import ignored_among

        ignored = ignored_among(guarded.checkout, doubtful)
        return [
            each
            for each in violations
            if each.path not in ignored or fence.judge(each.path, ignored=True)
        ]
    return violations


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
    names += [path for path in policy if not name or layout.is_inside(path, name)]
    paths = [path for each in names if os.path.lexists(path := f"{checkout.root}/{each}")]
    return [folder] if not paths and _in_nested_repository(folder, checkout.root) else paths


def _in_nested_repository(folder: str, root: str) -> bool:
    while folder != root:
        if os.path.lexists(f"{folder}/.git"):
            return True
        folder = os.path.dirname(folder)
    return False
