"""Git commands in an agent's shell that would throw away or hide somebody else's work."""

from __future__ import annotations

import os
from itertools import groupby

from taskfence.core import acts, layout
from taskfence.core.ownership import Fence
from taskfence.errors import Refused, refused
from taskfence.git import objects, reflog, working_tree
from taskfence.git.process import Git
from taskfence.guards.agent.git_commands.hook_settings import HookSettings
from taskfence.guards.agent.git_commands.sweeping import (
    Sweep,
    folder_of,
    is_reset_to_a_commit,
    undo_instead,
    unstaged_earlier,
)
from taskfence.guards.agent.tool_writes import Writes, refuse_writes
from taskfence.shell import effects as kinds
from taskfence.shell.effects import UNKNOWN, could_be, start_of
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence

    from taskfence.core.authorship import Author
    from taskfence.core.hints import Hint
    from taskfence.core.ownership import Violation
    from taskfence.core.sweeps import Part
    from taskfence.git.checkout import Checkout
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.denials import Denial
    from taskfence.shell.effects import GitAction

_MADE_BY_THIS_LINE = ""  # Stands for the commit of a stash that does not exist yet.


class WreckingGuard:
    """Follows one command line in one repository: a checkout, or a submodule in it."""

    def __init__(self, hook: HookCall, writes: Writes, repository: Checkout) -> None:
        self._hook = hook
        self._writes = writes
        self._guarded = guarded = writes.guarded
        self._repository = repository
        self._actor = hook.actor(guarded)
        self._fence = guarded.fence(self._actor)
        self._settings = HookSettings(hook, guarded, repository)
        # The stash list as the line has left it so far, newest first.
        self._stashes: list[str] = []
        # What the line has stashed, and not applied again.
        self._stashed: list[tuple[Mapping[str, str], GitAction]] = []
        # What the discards that are being judged together may not take.
        self._foreign: list[tuple[GitAction, Sequence[Violation]]] = []
        self._sweeps: list[Sweep] = []

    def check(self, actions: Sequence[GitAction]) -> None:
        if any(action.kind in (kinds.APPLY_STASH, kinds.TAKE_STASH) for action in actions):
            self._stashes = reflog.stashes(self._repository)
        for are_discards, group in groupby(actions, _is_a_plain_discard):
            if are_discards:
                self._check_together(*group)
                continue
            for action in group:
                self._check_alone(action)

    def _check_alone(self, action: GitAction) -> None:
        if not action.is_unread or action.kind == kinds.SWITCH:
            return self._check_together(action)
        from taskfence.guards.agent.git_commands import unread

        try:
            self._check_together(unread.widened(action))
        except Refused as refusal:
            raise unread.explained(refusal, action.anywhere) from None

    def _check_together(self, *actions: GitAction) -> None:
        """One refusal lists what all would take, as for `git reset --hard && git clean -fd`."""
        checks = {
            kinds.ABORT: self._abort,
            kinds.APPLY_STASH: self._take_stash,
            kinds.CLEAN: self._clean,
            kinds.DISCARD: self._discard,
            acts.LEAVE_OUT: self._settings.check_narrowing,
            kinds.REMOVE_WORKTREE: self._remove_worktree,
            kinds.STASH: self._stash,
            kinds.SWITCH: self._switch,
            kinds.TAKE_STASH: self._take_stash,
        }
        try:
            for action in actions:
                checks[action.kind](action)
        finally:  # These come before whatever else was refused after them.
            swept = [part for sweep in self._sweeps for part in sweep.in_the_way]
            if self._foreign:
                raise self._refusal_over_live_work(swept)
            if unsaved := [file for sweep in self._sweeps for file in sweep.unsaved]:
                from taskfence.guards.agent.unsaved import refuse_or_tell

                refuse_or_tell(self._hook, self._guarded, unsaved)  # A loss for good is said first.
            if swept:
                raise self._sweeps[0].refusal(swept)

    def _abort(self, action: GitAction) -> None:
        """A rebase resets everything. The other operations leave unstaged edits alone."""
        dirty = self._dirty(action)
        if not action.everything:
            merge = working_tree.stopped_merge(self._repository, dirty)
            dirty = {path: code for path, code in dirty.items() if merge and path in merge.staged}
        self._doom(dirty, action, acts.ABORT)
        self._sweep(dirty, action)

    def _discard(self, action: GitAction) -> None:
        dirty = self._dirty(action)
        self._doom(dirty, action)
        self._settings.check_discard(action, dirty)
        if UNKNOWN in action.target:  # An unknown revision may overwrite any untracked file.
            self._doom(working_tree.untracked_paths(Git(action.cwd), action.paths, True), action)
        elif action.target not in ("", "HEAD") and not action.anywhere:
            dirty = dict.fromkeys(self._replace(action), working_tree.UNTRACKED) | dirty
        if not action.is_autostash:
            self._sweep(dirty, action)
        if is_reset_to_a_commit(self._hook, action):
            self._settings.check_reset(action)

    def _replace(self, action: GitAction) -> list[str]:
        """With another revision's files. Returns those that are uncommitted, untracked ones too."""
        replaced = working_tree.differing_from(Git(action.cwd), action.target, action.paths)
        self._doom(uncommitted := working_tree.uncommitted_of(self._repository, replaced), action)
        if not action.paths and self._repository.root == self._guarded.checkout.root:
            return uncommitted  # `rewriting` judges the commits that it drops, but in a submodule.
        from taskfence.guards.git.changes import Restoration

        names = self._names(replaced)
        content = Restoration(self._guarded, dict.fromkeys(names, action.target))
        if foreign := self._fence.verdict_on(acts.REPLACE, names, content):
            raise refuse_writes(self._hook, self._guarded, foreign)
        self._writes.by_git |= dict.fromkeys(names, acts.REPLACE)
        return uncommitted

    def _stash(self, action: GitAction) -> None:
        dirty = self._dirty(action)
        if action.staged_only:
            dirty = {path: code for path, code in dirty.items() if working_tree.is_staged(code)}
        self._doom(dirty, action)
        self._settings.check_stash(action, dirty)
        root, written = self._guarded.checkout.root, self._writes.acts
        edits = any(action.untracked or os.path.exists(f"{root}/{path}") for path in written)
        # With nothing to save git makes no entry, and a `pop` after it takes an older one.
        if dirty or edits:
            self._stashes.insert(0, _MADE_BY_THIS_LINE)
            self._stashed.append((dirty, action))

    def _take_stash(self, action: GitAction) -> None:
        position = action.target.removeprefix("stash@{").removesuffix("}")
        if action.everything:
            taken, self._stashes = self._stashes, []
        elif UNKNOWN in position:
            taken = self._stashes
        elif position.isdecimal():
            entry = slice(int(position), int(position) + 1)
            taken = self._stashes[entry]
            if action.kind == kinds.TAKE_STASH:
                del self._stashes[entry]
        else:
            taken = [objects.commit_id(self._repository.git, action.target)]
        if _MADE_BY_THIS_LINE in taken and self._stashed:
            dirty, stashing = self._stashed.pop()
            if action.drops:  # `git stash && git stash drop` is a reset by another name.
                self._sweep(dirty, stashing)
        for stash in filter(None, taken):
            is_named = action.target and UNKNOWN not in position
            paths = self._names(working_tree.stashed_paths(self._repository.git, stash))
            maker = self._protect_stash(stash, paths, action.target if is_named else "a stash")
            if not action.drops:
                # What comes back may have been merged with new commits, and is then a new change.
                act = acts.EDIT if maker else acts.UNSTASH
                self._writes.by_git = dict.fromkeys(paths, act) | self._writes.by_git

    def _protect_stash(self, stash: str, paths: Sequence[str], name: str) -> Author | None:
        """Returns the live conversation that made it, if any."""
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import WouldTakeStash
        from taskfence.guards.history import History

        maker = History(self._guarded, self._actor).makers.get(stash)
        # All worktrees share the stash list, so only ownership counts, and not where one stands.
        if foreign := Fence(self._guarded.board, self._actor).verdict_on_commit(maker, paths):
            denial = self._hook.denial(self._guarded, foreign)
            others = Hint("To see the others", denial.suggest.git("stash", "list"))
            raise denial.refusal(WouldTakeStash(denial.verdict, name), others)
        return maker

    def _clean(self, action: GitAction) -> None:
        pathspecs, root = action.paths or (".",), self._repository.root
        files: list[str] = []
        if action.untracked or action.excluded:
            git, in_folders = Git(action.cwd), action.everything or bool(action.paths)
            paths = working_tree.untracked_paths(git, pathspecs, in_folders)
            if action.excluded:
                unmatched = working_tree.untracked_except(git, action.excluded)
                paths = [path for path in paths if (path in unmatched) == action.untracked]
            if action.nested:
                paths = list(working_tree.with_submodules(root, dict.fromkeys(paths, "")))
            paths += unstaged_earlier(self._hook, action, self._repository)
            files = [each for each in paths if not storage.is_folder(f"{root}/{each}")]
            self._doom(files, action)
            # To clean a file away by name is to remove it, which is no news to its author.
            named = set(action.named)
            removed = self._names(each for each in files if f"{root}/{each}" in named)
            self._writes.by_git |= dict.fromkeys(removed, acts.REMOVE)
        if action.nested and action.ignored:
            folders = [
                root if kinds.is_pattern(each) else os.path.normpath(os.path.join(action.cwd, each))
                for each in pathspecs
            ]
            for worktree in self._repository.linked_worktrees():
                is_hit = any(layout.is_inside(worktree.root, folder) for folder in folders)
                if is_hit and worktree.root != root:
                    self._protect_worktree(worktree.root)
        self._settings.check_clean(action)
        self._sweep(dict.fromkeys(files, working_tree.UNTRACKED), action)

    def _switch(self, action: GitAction) -> None:
        git = self._repository.git
        if action.source and working_tree.has_files_of(git, action.source):
            return
        if action.target != objects.current_branch(git):
            dirty = working_tree.dirty_paths(git)
            self._judge(working_tree.with_submodules(self._repository.root, dirty), action)

    def _remove_worktree(self, action: GitAction) -> None:
        path = os.path.join(action.cwd, action.target)
        named = os.path.normpath(path) if UNKNOWN in path else resolved(path)
        ending = os.path.join(UNKNOWN, action.target.rstrip("/"))
        for worktree in self._repository.linked_worktrees():
            # Git also takes the last parts of a worktree's path.
            if could_be(named, worktree.root) or could_be(ending, worktree.root):
                if action.everything:  # Else it is only moved.
                    self._hook.removed.add(worktree.root)
                self._protect_worktree(worktree.root)

    def _protect_worktree(self, root: str) -> None:
        if not (guarded := self._hook.checkouts.around(root)):
            return
        fence = guarded.fence(self._actor)
        kept = fence.verdict_on_removing_worktree()
        dirty = {} if kept else working_tree.dirty_paths(guarded.checkout.git)
        dirty = working_tree.with_submodules(root, dirty)
        if foreign := [kept] if kept else fence.verdict_on(acts.DISCARD, dirty):
            from taskfence.core.reasons.writes import WouldRemoveWorktree

            denial = self._hook.denial(guarded, foreign)
            raise denial.refusal(WouldRemoveWorktree(denial.verdict, root))
        doomed = Writes(self._hook, guarded)
        doomed.by_git = dict.fromkeys(dirty, acts.DISCARD)
        self._hook.swept |= {f"{root}/{name}" for name in dirty}
        doomed.allow()

    def _doom(self, paths: Iterable[str], action: GitAction, act: str = acts.DISCARD) -> None:
        names, root = self._judge(paths, action, act), self._guarded.checkout.root
        self._writes.by_git |= dict.fromkeys(names, acts.DISCARD)
        if action.kind != kinds.STASH:  # Git keeps what that takes.
            self._hook.swept |= {f"{root}/{name}" for name in names}.difference(action.named)

    def _sweep(self, reached: Mapping[str, str], action: GitAction) -> None:
        sweep = Sweep(self._hook, self._guarded, self._repository, action, reached)
        sweep.save_and_judge()
        if sweep.in_the_way:
            self._sweeps.append(sweep)

    def _judge(self, paths: Iterable[str], action: GitAction, act: str = acts.DISCARD) -> list[str]:
        """Returns the paths as named from the guarded checkout's root."""
        names = self._names(paths)
        if foreign := self._fence.verdict_on(act, names):
            self._foreign.append((action, foreign))
        return names

    def _refusal_over_live_work(self, swept: Sequence[Part]) -> Refused:
        from taskfence.core.hints import Hint, taskfence
        from taskfence.core.reasons.sweeps import also_swept
        from taskfence.core.reasons.writes import WouldDestroy

        action, _ = self._foreign[0]
        by_path = {each.path: each for _, found in self._foreign for each in found}
        denial = self._hook.denial(self._guarded, list(by_path.values()))
        kind = kinds.STASH if action.is_autostash else action.kind
        reason = WouldDestroy(denial.verdict, kind, also_swept(swept))
        refusal = denial.refusal(reason, *self._instead_of(action, denial))
        rest = [each for each in swept if each.path not in by_path]
        if not (rest and all(each.yields_to_take for each in by_path.values())):
            return refusal
        purpose = "Then, if they asked for the rest too, this takes all the work in its folder"
        take_rest = Hint(purpose, taskfence("take", denial.suggest.path(folder_of(rest))))
        return refused(reason, *refusal.hints, take_rest)

    def _instead_of(self, action: GitAction, denial: Denial) -> list[Hint | None]:
        """What does for the caller's own work what it wanted of this command."""
        from taskfence.core.hints import Hint, taskfence
        from taskfence.core.text import BLANK

        if action.kind == kinds.SWITCH:
            return [denial.own_worktree(start_of(action.target))]
        stashes = action.kind == kinds.STASH or action.is_autostash
        if stashes and "pull" in self._hook.call.command.split():
            pull = denial.suggest.git("pull", "--no-rebase", "--no-autostash", "--no-edit")
            return [Hint("To pull with no stash, which works unless it brings these files", pull)]
        if action.kind == kinds.STASH:
            without = taskfence("try", "--none", "--", BLANK)
            return [Hint("To run a command on HEAD alone, with no stash", without)]
        if action.kind != kinds.DISCARD or stashes:
            return []
        return [undo_instead(self._hook, self._guarded, action)]

    def _names(self, paths: Iterable[str]) -> list[str]:
        checkout = self._guarded.checkout
        return [checkout.relative(f"{self._repository.root}/{path}") for path in paths]

    def _dirty(self, action: GitAction) -> dict[str, str]:
        root, recurses = self._repository.root, action.nested or action.anywhere
        git = Git(action.cwd)
        return working_tree.lost_by_reset(git, root, action.paths, action.untracked, recurses)


def _is_a_plain_discard(action: GitAction) -> bool:
    is_discard = action.kind in (kinds.DISCARD, kinds.CLEAN)
    return is_discard and not (action.is_unread or action.is_autostash)
