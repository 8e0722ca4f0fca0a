"""`git add` and `git commit` in an agent's shell: would they take in somebody else's work?

A client's shell may run no git hooks, so the commit guard is asked here too.
"""

from __future__ import annotations

import os
from itertools import takewhile

from taskfence.core import acts, layout
from taskfence.git import hook_runners, working_tree
from taskfence.git.process import Git
from taskfence.git.working_tree import UNTRACKED
from taskfence.guards.agent.tool_writes import Writes, keep_borrowed_rights
from taskfence.guards.git.commit import PendingCommit
from taskfence.guards.git.undone_commits import UndoneCommits, note_set_in_index
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.shell.effects import GitAction

_COMMITS = (kinds.NEW_COMMIT, kinds.AMEND)


class StagingGuard:
    """Follows what one command line does to one checkout's index."""

    def __init__(self, hook: HookCall, writes: Writes) -> None:
        self._hook = hook
        self._writes = writes
        self._guarded = guarded = writes.guarded
        self._actor = hook.actor(guarded)
        self._fence = guarded.fence(self._actor)
        self._written = writes.acts
        self._added: set[str] = set()
        self._unstaged: set[str] = set()
        self.runs_scripts = False  # The project's own commit hooks, which may rewrite any file.

    def check(self, actions: Sequence[GitAction]) -> None:
        checks = {
            kinds.STAGE: self._stage,
            kinds.UNSTAGE: self._unstage,
            kinds.UNTRACK: self._untrack,
            kinds.COMMIT: self._commit,
        }
        for action in actions:
            checks[action.kind](action)

    def _stage(self, action: GitAction) -> None:
        if own := self._own_files(action):
            self._added.update(own)
            return
        dirty = self._dirty(action, action.untracked, action.ignored)
        changes = self._outside_index(dirty)
        if foreign := self._fence.verdict_on(acts.STAGE, changes):
            raise self._sweeping(list(changes), foreign)
        self._added.update(changes)
        if action.untracked:  # It also adds the files that only the index lacks.
            self._added.update(path for path, code in dirty.items() if code == "D ")

    def _unstage(self, action: GitAction) -> None:
        root = self._guarded.checkout.root
        files = (root if kinds.is_pattern(p) else os.path.join(action.cwd, p) for p in action.paths)
        note_set_in_index(self._guarded, self._actor.conversation, map(os.path.normpath, files))
        paths = self._dirty(action).keys()
        self._unstaged.update(paths)
        self._added.difference_update(paths)

    def _untrack(self, action: GitAction) -> None:
        """`git rm --cached` changes no file, but a commit after it deletes those that HEAD has."""
        self._unstage(action)
        self._added.update(working_tree.committed_paths(Git(action.cwd), action.paths))

    def _commit(self, action: GitAction) -> None:
        pending, added = PendingCommit(self._guarded), set(self._added)
        staged = set(pending.staged) - self._unstaged
        if action.paths or action.everything:
            dirty = self._dirty(action)
            if action.paths and action.target != kinds.WITH_INDEX:
                staged.intersection_update(dirty)
                added.intersection_update(dirty)
            changes = self._outside_index(dirty)
            added.update(path for path, code in changes.items() if code != UNTRACKED)
        paths = sorted(staged | added)
        # What the line has yet to write was judged as a write. Only an append keeps all old lines.
        root, written = self._guarded.checkout.root, added.intersection(self._written)
        appended = {p: acts.COMMIT for p in written if self._writes.only_adds(f"{root}/{p}")}
        added -= written
        if pending.merging:
            self._end_merge(added)
        else:
            self._protect_commits(action, set(paths).difference(self._written), added)
            pending.staged = sorted(staged.difference(self._written))
            if violations := pending.judge(self._actor, added) or self._fence.held(appended):
                pending.staged = paths
                raise pending.refusal(self._actor, violations, self._hook.call.cwd, added)
        if hooks := hook_runners.before_a_commit(self._guarded.checkout):
            if not action.no_verify:
                self._protect_hidden_edits(hook_runners.that_hides_edits(hooks), paths, added)
            self.runs_scripts = True
        self._hook.committing += paths
        keep_borrowed_rights(self._hook, self._guarded, paths)

    def _protect_commits(self, action: GitAction, paths: set[str], added: set[str]) -> None:
        """After any other change of HEAD or the files on this line, only git's hook can tell."""
        effects, guarded = self._hook.effects, self._guarded
        if not effects or not all(each.leaves_the_files for each in effects.git):
            return
        is_from_files = action.paths and action.target != kinds.WITH_INDEX
        added = paths if is_from_files else added
        guard = UndoneCommits(
            guarded, self._actor, guarded.checkout.git, added, self._hook.call.cwd
        )
        earlier = takewhile(lambda each: each.kind not in _COMMITS, effects.refs)
        moves = [each for each in earlier if each.kind != kinds.MERGE]  # The index follows those.
        is_soft = not is_from_files and all(each.kind != kinds.UNSTAGE for each in effects.git)
        if not moves:
            guard.check(paths)
        elif is_soft and [(each.kind, each.branch) for each in moves] == [(kinds.MOVE, "")]:
            guard.check_after_soft_reset("" if moves[0].is_unread else moves[0].to)

    def _protect_hidden_edits(
        self, runner: str, committed: Collection[str], added: Collection[str]
    ) -> None:
        """A hook runner takes unstaged edits out of the files while the commit's hooks run."""
        if not runner:
            return
        dirty = working_tree.dirty_paths(self._guarded.checkout.git, untracked=False)
        unstaged = {path for path, code in dirty.items() if working_tree.is_unstaged(code)}
        hidden = unstaged.intersection(committed).difference(added)
        if runner in hook_runners.HIDING_ALL:
            hidden |= dirty.keys() - committed
        if held := self._fence.held(hiding := dict.fromkeys(sorted(hidden), acts.HIDE)):
            from taskfence.core.reasons.writes import WouldHideEdits

            denial = self._hook.denial(self._guarded, held)
            raise denial.refusal(WouldHideEdits(denial.verdict, runner))
        self._writes.by_git |= hiding

    def _end_merge(self, added: Collection[str]) -> None:
        """A merge is judged by its content, so the paths are added to a copy of the index."""
        from taskfence.git.trial_index import index_after_adding

        with index_after_adding(self._guarded.checkout, added) as copy:
            pending = PendingCommit(self._guarded, copy)
            found = pending.judge(self._actor)
            if violations := [each for each in found if each.path not in self._written]:
                raise pending.refusal(self._actor, violations, self._hook.call.cwd, added)

    def _own_files(self, action: GitAction) -> list[str]:
        """The action's paths, if each is plainly one of the actor's files. That needs no git."""
        root, names = self._guarded.checkout.root, []
        for pathspec, path in zip(action.paths, action.named, strict=True):
            if kinds.is_pattern(pathspec) or not os.path.isfile(path):
                return []
            if not layout.is_inside(path, root):
                return []
            names.append(self._guarded.checkout.relative(path))
        return [] if self._fence.verdict_on(acts.STAGE, names) else names

    def _dirty(
        self, action: GitAction, untracked: bool = True, ignored: bool = False
    ) -> dict[str, str]:
        git = Git(action.cwd)
        return working_tree.dirty_paths(git, action.paths, untracked=untracked, ignored=ignored)

    def _outside_index(self, dirty: dict[str, str]) -> dict[str, str]:
        return {
            path: code
            for path, code in dirty.items()
            if working_tree.is_unstaged(code) or path in self._unstaged
        }

    def _sweeping(self, paths: list[str], foreign: list[Violation]) -> Refused:
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import StagingRefused

        denial = self._hook.denial(self._guarded, foreign)
        left_out = {violation.path for violation in foreign}
        left_out |= working_tree.ignored_among(self._guarded.checkout, self._written)
        own = [path for path in dict.fromkeys([*paths, *self._written]) if path not in left_out]
        purpose = "To stage your own changes alone"
        if self._written:
            purpose = "Run the command again, with this in place of its `git add`"
        narrower = Hint(purpose, denial.suggest.add(own))
        if not own or (denial.can_commit_lines and any(each.author for each in foreign)):
            return denial.refusal(StagingRefused(denial.verdict))
        return denial.refusal(StagingRefused(denial.verdict), narrower)
