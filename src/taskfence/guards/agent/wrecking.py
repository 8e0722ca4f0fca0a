"""Git commands in an agent's shell that would throw away or hide somebody else's work."""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.ownership import SKILL_READ_ONLY, Fence
from taskfence.core.text import listed
from taskfence.git import objects, working_tree
from taskfence.git.process import Git
from taskfence.guards.agent import conflicts
from taskfence.guards.agent.tool_writes import NOTHING_RAN
from taskfence.guards.repairs import repaired_from
from taskfence.shell import effects as kinds
from taskfence.store.conversations import activity, permits

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.ownership import Violation
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import GitAction

DESTROYS_FOREIGN_WORK = "destroys_foreign_work"

_OWN_PATHS_ONLY = "Name your own paths instead, or leave this until that work is committed."
_MADE_BY_THIS_LINE = ""


def reason_for(foreign: list[Violation]) -> str:
    """The holder of a read-only skill is stopped by that, whoever's the work is."""
    return SKILL_READ_ONLY if foreign[0].reason == SKILL_READ_ONLY else DESTROYS_FOREIGN_WORK


class WreckingGuard:
    """Follows one command line in one checkout."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout, written: Collection[str]) -> None:
        self._hook = hook
        self._guarded = guarded
        self._checkout = guarded.checkout
        self._actor = hook.actor(guarded)
        self._fence = guarded.fence(self._actor)
        self._written = written
        # The stash list as the line has left it so far, each entry under the name that it has now.
        self._stashes: list[str] = []

    def check(self, actions: Sequence[GitAction]) -> None:
        checks = {
            kinds.ABORT: self._discard,
            kinds.APPLY_STASH: self._take_stash,
            kinds.CLEAN: self._clean,
            kinds.DISCARD: self._discard,
            kinds.REMOVE_WORKTREE: self._remove_worktree,
            kinds.STASH: self._stash,
            kinds.SWITCH: self._switch,
            kinds.TAKE_STASH: self._take_stash,
        }
        if any(action.kind in (kinds.APPLY_STASH, kinds.TAKE_STASH) for action in actions):
            self._stashes = working_tree.stashes(self._checkout.git)
        for action in actions:
            checks[action.kind](action)
        activity.note(self._checkout, self._actor, [self._checkout.root])

    def _discard(self, action: GitAction) -> None:
        dirty = self._dirty(action)
        may_give_up = action.kind == kinds.ABORT or conflicts.may_settle(self._guarded, self._actor)
        if may_give_up and working_tree.is_merging(self._checkout):
            dirty = conflicts.without_incoming(dirty)
        self._protect(dirty, "throw away")
        if action.paths and action.target not in ("", "HEAD"):
            replaced = working_tree.differing_from(Git(action.cwd), action.target, action.paths)
            repaired = repaired_from(self._guarded, self._actor, action.target, replaced)
            written = [path for path in replaced if path not in repaired]
            if foreign := self._fence.judge_all(written, lambda _task: True):
                raise self._hook.denial(self._guarded, foreign).of_write("change", NOTHING_RAN)

    def _stash(self, action: GitAction) -> None:
        dirty = self._dirty(action)
        self._protect(dirty, "hide")
        root = self._checkout.root
        edits = any(action.untracked or os.path.exists(f"{root}/{path}") for path in self._written)
        # With nothing to save git makes no entry, and a `pop` after it takes an older one.
        if dirty or edits:
            self._stashes.insert(0, _MADE_BY_THIS_LINE)

    def _take_stash(self, action: GitAction) -> None:
        position = action.target.removeprefix("stash@{").removesuffix("}")
        if action.everything:
            taken, self._stashes = self._stashes, []
        elif position.isdecimal():
            entry = slice(int(position), int(position) + 1)
            taken = self._stashes[entry]
            if action.kind == kinds.TAKE_STASH:
                del self._stashes[entry]
        else:
            taken = [action.target]
        # All worktrees share the stash list, so only ownership counts, and not where one stands.
        anywhere = Fence(self._guarded.board, self._actor)
        for stash in taken:
            if stash != _MADE_BY_THIS_LINE:
                paths = working_tree.stashed_paths(self._checkout.git, stash)
                advice = "Leave it to its owner. `git stash list` shows the others."
                self._refuse(anywhere, paths, f"take {stash}, which holds", advice)

    def _clean(self, action: GitAction) -> None:
        pathspecs = action.paths or (".",)
        if action.untracked:
            in_folders = action.everything or bool(action.paths)
            paths = working_tree.untracked_paths(Git(action.cwd), pathspecs, in_folders)
            root = self._checkout.root
            self._protect([each for each in paths if not os.path.isdir(f"{root}/{each}")], "delete")
        if action.nested:
            folders = [os.path.normpath(os.path.join(action.cwd, each)) for each in pathspecs]
            for worktree in self._checkout.linked_worktrees():
                is_hit = any(layout.is_inside(worktree.root, folder) for folder in folders)
                if is_hit and action.ignored and worktree.root != self._checkout.root:
                    self._protect_worktree(worktree.root)

    def _switch(self, action: GitAction) -> None:
        git = self._checkout.git
        if action.target != objects.current_branch(git):
            advice = "Wait until that work is committed, or use a worktree of your own."
            self._protect(working_tree.dirty_paths(git), "switch the branch under", advice)

    def _remove_worktree(self, action: GitAction) -> None:
        named = os.path.realpath(os.path.join(action.cwd, action.target))
        for worktree in self._checkout.linked_worktrees():
            # Git also takes the last parts of a worktree's path.
            if worktree.root == named or worktree.root.endswith("/" + action.target.strip("/")):
                self._protect_worktree(worktree.root)

    def _protect_worktree(self, root: str) -> None:
        if not (guarded := self._hook.checkouts.around(root)):
            return
        fence = guarded.fence(self._actor)
        hosted = fence.judge(".", ignored=True)
        # A worktree that is bound to no task may still hold somebody's work.
        dirty = () if hosted else working_tree.dirty_paths(guarded.checkout.git)
        if foreign := [hosted] if hosted else fence.judge_all(dirty, lambda _task: True):
            raise self._hook.denial(guarded, foreign).refusal(
                f"refused this command: it would remove {root}.", reason=DESTROYS_FOREIGN_WORK
            )

    def _protect(self, paths: Collection[str], verb: str, advice: str = _OWN_PATHS_ONLY) -> None:
        undoable = permits.permits(self._checkout, self._actor.conversation)
        at_stake = [path for path in paths if f"{self._checkout.root}/{path}" not in undoable]
        self._refuse(self._fence, at_stake, verb, advice)

    def _refuse(self, fence: Fence, paths: Collection[str], verb: str, advice: str) -> None:
        if foreign := fence.judge_all(paths, lambda _task: True):
            headline = (
                f"refused this command: it would {verb} uncommitted work that is not yours, "
                f"in {listed([violation.path for violation in foreign])}."
            )
            denial = self._hook.denial(self._guarded, foreign)
            raise denial.refusal(headline, advice, reason=reason_for(foreign))

    def _dirty(self, action: GitAction) -> dict[str, str]:
        flags = () if action.untracked else (working_tree.TRACKED_ONLY,)
        return working_tree.dirty_paths(Git(action.cwd), action.paths, *flags)
