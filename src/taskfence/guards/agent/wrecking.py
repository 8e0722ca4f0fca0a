"""Git commands in an agent's shell that would throw away or hide somebody else's work."""

from __future__ import annotations

import os

from taskfence.core import acts, layout
from taskfence.core.ownership import Fence
from taskfence.git import objects, working_tree
from taskfence.git.process import Git
from taskfence.guards.agent.tool_writes import refuse_writes
from taskfence.guards.git.changes import Restoration
from taskfence.shell import effects as kinds
from taskfence.store.conversations import activity

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import GitAction

_MADE_BY_THIS_LINE = ""


class WreckingGuard:
    """Follows one command line in one checkout."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout, written: Collection[str]) -> None:
        self._hook = hook
        self._guarded = guarded
        self._checkout = guarded.checkout
        self._actor = hook.actor(guarded)
        self._fence = guarded.fence(self._actor)
        self._written = written
        # The stash list as the line has left it so far, newest first.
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
        self._protect(self._dirty(action), action)
        if action.paths and action.target not in ("", "HEAD"):
            replaced = working_tree.differing_from(Git(action.cwd), action.target, action.paths)
            content = Restoration(self._guarded, dict.fromkeys(replaced, action.target))
            if foreign := self._fence.verdict_on(acts.REPLACE, replaced, content):
                raise refuse_writes(self._hook, self._guarded, foreign)

    def _stash(self, action: GitAction) -> None:
        dirty = self._dirty(action)
        self._protect(dirty, action)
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
            taken = list(filter(None, [objects.commit_id(self._checkout.git, action.target)]))
        # All worktrees share the stash list, so only ownership counts, and not where one stands.
        anywhere = Fence(self._guarded.board, self._actor)
        for stash in filter(None, taken):
            paths = working_tree.stashed_paths(self._checkout.git, stash)
            if foreign := anywhere.verdict_on(acts.DISCARD, paths):
                from taskfence.core.hints import Hint
                from taskfence.core.reasons.writes import WouldTakeStash

                denial = self._hook.denial(self._guarded, foreign)
                others = Hint("To see the others", denial.suggest.git("stash", "list"))
                raise denial.refusal(
                    WouldTakeStash(denial.verdict, action.target or "a stash"), others
                )

    def _clean(self, action: GitAction) -> None:
        pathspecs = action.paths or (".",)
        if action.untracked:
            in_folders = action.everything or bool(action.paths)
            paths = working_tree.untracked_paths(Git(action.cwd), pathspecs, in_folders)
            root = self._checkout.root
            self._protect([each for each in paths if not os.path.isdir(f"{root}/{each}")], action)
        if action.nested:
            folders = [os.path.normpath(os.path.join(action.cwd, each)) for each in pathspecs]
            for worktree in self._checkout.linked_worktrees():
                is_hit = any(layout.is_inside(worktree.root, folder) for folder in folders)
                if is_hit and action.ignored and worktree.root != self._checkout.root:
                    self._protect_worktree(worktree.root)

    def _switch(self, action: GitAction) -> None:
        git = self._checkout.git
        if action.target != objects.current_branch(git):
            self._protect(working_tree.dirty_paths(git), action)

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
        trespass = fence.trespass()
        # A worktree that is bound to no task may still hold somebody's work.
        dirty = () if trespass else working_tree.dirty_paths(guarded.checkout.git)
        if foreign := [trespass] if trespass else fence.verdict_on(acts.DISCARD, dirty):
            from taskfence.core.reasons.writes import WouldRemoveWorktree

            denial = self._hook.denial(guarded, foreign)
            raise denial.refusal(WouldRemoveWorktree(denial.verdict, root))

    def _protect(self, paths: Collection[str], action: GitAction) -> None:
        act = acts.ABORT if action.kind == kinds.ABORT else acts.DISCARD
        if foreign := self._fence.verdict_on(act, paths):
            from taskfence.core.reasons.writes import WouldDestroy

            denial = self._hook.denial(self._guarded, foreign)
            raise denial.refusal(WouldDestroy(denial.verdict, action.kind))

    def _dirty(self, action: GitAction) -> dict[str, str]:
        return working_tree.dirty_paths(Git(action.cwd), action.paths, untracked=action.untracked)
