"""What a script changed, which could not be known beforehand: whose it is now, and was it fair?"""

from __future__ import annotations

import os

from taskfence.core import acts, notices
from taskfence.core.actor import Actor
from taskfence.core.notices import Notice
from taskfence.core.ownership import WRONG_WORKTREE
from taskfence.git import commits, working_tree
from taskfence.git.checkout import head_of
from taskfence.guards.agent.watch import save_uncommitted
from taskfence.guards.authors import changed_at
from taskfence.store.conversations import calls
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.ownership import Violation
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.conversations.calls import Call, Run

_MOST_TO_TELL = 50


class ScriptCheck:
    """Compares one checkout with the baseline that was taken when the call began."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout, call: Call) -> None:
        self._hook, self._guarded, self._call = hook, guarded, call
        self._checkout = checkout = guarded.checkout
        self._authors = guarded.authors
        bookmark, was_merging, *_ = call.starts[checkout.root]
        self._outer = working_tree.all_dirty_paths(checkout)
        self._now = working_tree.with_submodules(checkout.root, self._outer)
        self._committed = self._committed_since(bookmark)
        # Read last, which gives a baseline that ran beside the command the most time to end.
        baseline = calls.baseline_of(checkout, call, checkout.root)
        self._before = working_tree.recorded_status(baseline)
        self._suspects = {
            *_not_brought_in(self._before or {}, was_merging),
            *_not_brought_in(self._now, working_tree.is_merging(checkout)),
            *self._committed,
        }
        # Both by the file system's clock, which is what stamped the files.
        self._began = calls.began_at(checkout, call)
        self._baseline_ended = storage.changed_at(baseline)
        self.credited: list[str] = []

    def report(self) -> str:
        """Saves and credits the changes. Returns what to tell the model of those not its own."""
        violations: list[Violation] = []
        if changed := sorted(filter(self._has_changed, self._suspects)):
            with self._authors:
                changed = [name for name in changed if not self._was_only_touched(name)]
                self._keep_earlier_versions(changed)
                self._authors.catch_up(map(self._absolute, changed))
                unannounced = [name for name in changed if not self._was_announced(name)]
                violations = self._foreign(unannounced)
                self._record(unannounced, {violation.path for violation in violations})
                violations = [each for each in violations if not self._may_be_fair(each.path)]
        save_uncommitted(self._guarded, self._now)
        self._check_for_those_who_cannot()
        self._tell_residents(violations)
        return self._blame(violations) if violations else ""

    def _check_for_those_who_cannot(self) -> None:
        """One that waits for approval runs no hook, and its edit will cover what a script did."""
        records = self._authors.conversations.listed()
        if paths := [path for record in records for path in record.paths_awaiting_approval()]:
            self._authors.catch_up(paths)

    def _tell_residents(self, violations: list[Violation]) -> None:
        """Files that were clean have no author to tell, but a worktree has those who work there."""
        paths = [self._absolute(each.path) for each in violations if each.reason == WRONG_WORKTREE]
        if not (paths and self._checkout.name):
            return
        writer, root = self._authors.author(self._call.conversation), self._checkout.root
        with self._authors.conversations as conversations:
            for record in conversations.live():
                if record.id != writer.conversation and root in (
                    record.stands_in,
                    *record.worked_in,
                ):
                    for path in paths[:_MOST_TO_TELL]:
                        conversations.post(record.id, Notice(notices.REACHED, path, writer.label))

    def _committed_since(self, bookmark: int) -> set[str]:
        """Less what only caught up with the integration branch."""
        made = commits.made_since(self._checkout, bookmark)
        names = set().union(*commits.paths_of(self._checkout.git, made).values())
        if names and self._guarded.cache.trunk not in ("", head_of(self._checkout)[1]):
            from taskfence.guards.git.changes import unlike_trunk

            return names & unlike_trunk(self._guarded, "HEAD")
        return names

    def _has_changed(self, name: str) -> bool:
        path = self._absolute(name)
        if moment := storage.changed_at(path):
            return moment >= self._began and (os.path.islink(path) or not os.path.isdir(path))
        if self._before is None or (name in self._now and name not in self._outer):
            return name in self._now and name not in self._outer and changed_at(path) >= self._began
        # A baseline that ran beside the command may already show the file as gone. Then its
        # folder changed after the call began and before the baseline ended.
        was_there = "D" not in self._before.get(name, "")
        return was_there or self._began <= changed_at(path) <= self._baseline_ended

    def _was_only_touched(self, name: str) -> bool:
        """As a person's edit is, by a hook runner that hides it and puts it back."""
        work = self._authors.known(self._absolute(name))
        if not (work and work.found and work.signature and work.signature[0] < self._began):
            return False
        stayed_uncommitted = name in (self._before or ()) and name not in self._committed
        return stayed_uncommitted and self._authors.saver.holds(work, work.found)

    def _keep_earlier_versions(self, names: list[str]) -> None:
        """What had no author, such as a person's work, is kept from now on as it is replaced."""
        by = f"a command of {self._authors.author(self._call.conversation).label}"
        for work in filter(None, map(self._authors.known, map(self._absolute, names))):
            if not work.authors and work.signature != storage.signature(work.path):
                self._authors.saver.note_replaced(work, by, work.found)

    def _was_announced(self, name: str) -> bool:
        if not (work := self._authors.known(self._absolute(name))):
            return False
        is_credited = work.written_by and work.signature == storage.signature(work.path)
        return bool(is_credited or work.pending.keys() - {self._call.conversation})

    def _foreign(self, names: list[str]) -> list[Violation]:
        """What the contracts forbid. The call may have claimed a task, which counts too."""
        then = self._guarded.fence(Actor(*self._call.actor)).verdict_on(acts.STAGE, names)
        now = self._guarded.fence(self._hook.actor(self._guarded)) if then else None
        return [violation for violation in then if now and now.judge(violation.path)]

    def _record(self, names: list[str], foreign: Collection[str]) -> None:
        authors, me, root = self._authors, self._call.conversation, self._checkout.root
        dirty = [self._absolute(name) for name in names if name in self._now]
        fence = self._guarded.fence(self._hook.actor(self._guarded))
        for work in authors.tracked(self._checkout, authors.within_bounds(dirty), ask=False):
            name, others = self._checkout.relative(work.path), self._others_at(work.path)
            authors.look_at(work)
            is_mine = me and not authors.live(work) and not any(root in run.roots for run in others)
            if is_mine and name not in foreign:
                authors.credit(work, me, acts.REPLACE, fence.is_free(name))
                self.credited.append(work.path)
                continue
            authors.saver.save_found(work, is_promised=True)
            if is_mine and not others and self._was_clean(name):
                work.stray_of = me

    def _others_at(self, path: str) -> list[Run]:
        runs = self._authors.runs_at(changed_at(path))
        return [run for run in runs if run.conversation != self._call.conversation]

    def _may_be_fair(self, name: str) -> bool:
        """Whether somebody who may write the path ran a command here when it changed."""
        here = (
            run for run in self._others_at(self._absolute(name)) if self._checkout.root in run.roots
        )
        return any(not self._guarded.fence(Actor(*run.actor)).judge(name) for run in here)

    def _was_clean(self, name: str) -> bool:
        is_known = self._before is not None and name in self._outer
        return is_known and name not in (self._before or ()) and name not in self._committed

    def _blame(self, violations: list[Violation]) -> str:
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import ForeignWrite
        from taskfence.git.suggestions import MOST_ARGUMENTS
        from taskfence.store import journal

        denial, me = self._hook.denial(self._guarded, violations), self._call.conversation
        names, suggest = denial.paths, denial.suggest
        own = [name for name in names if self._authors.is_stray_of(me, self._absolute(name))]
        new = [name for name in own if self._now[name] == working_tree.UNTRACKED]
        spoiled = [name for name in own if name not in new]
        undo = [suggest.restore("HEAD", spoiled)] if spoiled else []
        undo += [("rm", "--", *map(suggest.path, new[:MOST_ARGUMENTS]))] if new else []
        landed = [name for name in names if name in self._committed]
        at_risk = [name for name in names if name not in own and name not in landed]
        refusal = denial.refusal(
            ForeignWrite(denial.verdict, landed, at_risk),
            Hint("If your command did this, undo it (if not, leave it)", *undo) if undo else None,
        )
        self._hook.blamed.update(map(self._absolute, names))
        actor = self._call.actor[0]
        journal.record(
            self._checkout, "foreign_write", actor, refusal, door="tool", conversation=me
        )
        return f"taskfence: {refusal}"

    def _absolute(self, name: str) -> str:
        return f"{self._checkout.root}/{name}"


def _not_brought_in(dirty: dict[str, str], is_merging: bool) -> Collection[str]:
    return dirty.keys() - working_tree.brought_in(dirty) if is_merging else dirty
