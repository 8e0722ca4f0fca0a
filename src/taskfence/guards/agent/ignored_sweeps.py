"""The commands that take ignored files without naming them, and which files those are."""

from __future__ import annotations

import os

from taskfence.core import acts
from taskfence.core.layout import is_inside
from taskfence.git import working_tree
from taskfence.git.checkout import checkouts_around
from taskfence.git.process import Git
from taskfence.guards.agent.git_commands import unread
from taskfence.guards.agent.ignored_writes import save, save_named
from taskfence.guards.ignored import IgnoredFiles
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.agent.tool_writes import Writes
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import GitAction


def save_before(
    hook: HookCall, others: Collection[Writes], actions: Sequence[GitAction] = ()
) -> None:
    """Before git does that, and the call's `removed` folders go. Raises `Refused`."""
    tops, named = set(hook.removed), set[str]()
    for action in (each for each in actions if os.path.isdir(each.cwd)):
        if not (guarded := hook.checkouts.around(action.cwd)):
            continue
        if action.kind == kinds.CLEAN:
            clean = (unread.widened(action) if action.is_unread else action).as_clean()
            tops.update(clean.doomed(action.cwd))
            named.update(action.named)
        elif overwritten := _overwritten_by(action):
            save_named(hook, guarded, dict.fromkeys(overwritten, acts.DISCARD))
    for guarded, doomed in _by_checkout(hook, sorted(tops)).items():
        files = IgnoredFiles(guarded)
        if found := files.search.at_or_below(doomed):
            for writes in others:  # A call that they refuse loses nothing.
                writes.judge()
            save(hook, files, dict.fromkeys(found, acts.REMOVE), swept=set(found) - named)


def _overwritten_by(action: GitAction) -> list[str]:
    """Git overwrites an ignored file without a word, where a revision has one of that name."""
    revision = action.source if action.kind == kinds.SWITCH else action.target
    if action.is_unread or kinds.UNKNOWN in revision:
        return []
    repository = next(checkouts_around(action.cwd))
    names = working_tree.differing_from(Git(action.cwd), revision, action.paths)
    present = [name for name in names if os.path.lexists(f"{repository.root}/{name}")]
    return [f"{repository.root}/{name}" for name in working_tree.ignored_among(repository, present)]


def _by_checkout(hook: HookCall, tops: Sequence[str]) -> dict[GuardedCheckout, list[str]]:
    """A folder takes the worktrees in it along."""
    found: dict[GuardedCheckout, list[str]] = {}
    for top in tops:
        if guarded := hook.checkouts.containing(top):
            found.setdefault(guarded, []).append(top)
    folders = list(filter(os.path.isdir, tops))
    for clone in hook.checkouts.repositories if folders else ():
        for root in (each.root for each in clone.checkout.linked_worktrees()):
            if any(is_inside(root, top) for top in folders) and (
                inner := hook.checkouts.around(root)
            ):
                found[inner] = [root]
    return found
