"""After a shell call: closing its records, and checking the checkouts that were watched."""

from __future__ import annotations

import os
import time

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.git import objects, working_tree
from taskfence.git.working_tree import UNTRACKED
from taskfence.shell.effects import DELETE, RESTORE
from taskfence.store.conversations import activity, calls, permits
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.ownership import Violation
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.conversations.calls import Call

# Clients end a shell call after ten minutes, so an older record is of one that never ran.
_LONGEST_CALL_NS = 600 * 10**9
_MOST_TO_NAME = 30


def review(hook: HookCall) -> str:
    """What to tell the model, if anything."""
    if not hook.checkouts.open([hook.call.folder, hook.call.cwd]):
        _open_where_it_went(hook)
    reports = []
    for guarded in hook.checkouts.repositories:
        if call := calls.find(guarded.checkout, hook.call.id):
            reports += _close(hook, guarded, call)
    return "\n".join(reports)


def _open_where_it_went(hook: HookCall) -> None:
    """A conversation that stands outside every project may have walked into one."""
    effects = hook.effects_of(hook.call.command, hook.call.folder)
    folders = [each.cwd for each in effects.calls] + [each.cwd for each in effects.git]
    hook.checkouts.open(effects.opaque + folders)


def _close(hook: HookCall, home: GuardedCheckout, call: Call) -> list[str]:
    reports = []
    try:
        for root in call.watched:
            has_baseline = os.path.exists(calls.baseline_of(home.checkout, call, root))
            if has_baseline and (guarded := hook.checkouts.around(root)):
                hook.must_be_judged = True
                reports.append(CheckAfterCall(hook, guarded, call).report())
    finally:
        activity.note(home.checkout, Actor(*call.actor), call.watched)
        calls.end(home.checkout, call)
    return list(filter(None, reports))


class CheckAfterCall:
    """Compares one checkout with the baseline that was taken when the call began."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout, call: Call) -> None:
        checkout = guarded.checkout
        self._hook, self._guarded, self._call = hook, guarded, call
        self._actor = Actor(*call.actor, is_agent=True, conversation=call.conversation)
        reflog_end, was_merging = call.watched[checkout.root]
        self._now = working_tree.dirty_paths(checkout.git)
        self._committed = working_tree.committed_since(checkout, reflog_end)
        if self._committed and guarded.cache.trunk not in (
            "",
            objects.commit_id(checkout.git, "HEAD"),
        ):
            from taskfence.guards.git.changes import unlike_trunk

            self._committed &= unlike_trunk(guarded, "HEAD")
        # Read last, which gives a baseline that ran beside the command the most time to end.
        baseline = calls.baseline_of(checkout, call, checkout.root)
        self._before = working_tree.recorded_status(baseline)
        before = self._before or {}
        self._suspects = [
            *(before.keys() - working_tree.brought_in(before) if was_merging else before),
            *(
                self._now.keys() - working_tree.brought_in(self._now)
                if working_tree.is_merging(checkout)
                else self._now
            ),
            *self._committed,
        ]
        # Both by the file system's clock, which is what stamped the files.
        self._started = storage.changed_at(calls.file_of(checkout, call.id))
        self._baseline_ended = storage.changed_at(baseline)

    def report(self) -> str:
        foreign = self._foreign(sorted(filter(self._changed, set(self._suspects))))
        if not foreign or not (violations := self._unexplained(foreign)):
            return ""

        restorable = {path: code for path, code in self._now.items() if self._was_clean(path)}
        return blame(self._hook, self._guarded, violations, restorable, self._committed)

    def _changed(self, path: str) -> bool:
        absolute = self._absolute(path)
        if changed_at := storage.changed_at(absolute):
            is_folder = os.path.isdir(absolute) and not os.path.islink(absolute)
            return changed_at >= self._started and not is_folder
        if self._before is None:
            return False
        if "D" not in self._before.get(path, ""):
            return True
        # A baseline that ran beside the command may already show the file as gone. Then its
        # folder changed after the call began and before the baseline ended.
        while not os.path.exists(absolute):
            absolute = os.path.dirname(absolute)
        return self._started <= storage.changed_at(absolute) <= self._baseline_ended

    def _was_clean(self, path: str) -> bool:
        return self._before is not None and path not in self._before and path not in self._committed

    def _foreign(self, paths: list[str]) -> list[Violation]:
        violations = self._guarded.fence(self._actor).verdict_on(acts.STAGE, paths)
        if not violations:
            return []
        # The call may have claimed a task, and its new standing makes a write fair too.
        fence = self._guarded.fence(self._hook.actor(self._guarded))
        return [each for each in violations if fence.judge(each.path)]

    def _unexplained(self, violations: list[Violation]) -> list[Violation]:
        """Without what somebody who may write the path was doing at the same time."""
        checkout, root = self._guarded.checkout, self._guarded.checkout.root
        entries = activity.since(checkout, self._call.started)
        announced = {*self._call.pending, *(entry.path for entry in entries)}
        busy = {(entry.name, entry.is_integrator) for entry in entries if entry.path == root}
        busy |= {
            other.actor
            for other in calls.in_flight(checkout)
            if root in other.watched and time.time_ns() - other.started < _LONGEST_CALL_NS
        }
        fences = [self._guarded.fence(Actor(*other)) for other in busy]
        return [
            violation
            for violation in violations
            if self._absolute(violation.path) not in announced
            and all(fence.judge(violation.path) for fence in fences)
        ]

    def _absolute(self, path: str) -> str:
        return f"{self._guarded.checkout.root}/{path}"


def blame(
    hook: HookCall,
    guarded: GuardedCheckout,
    violations: list[Violation],
    restorable: dict[str, str],
    committed: Collection[str],
) -> str:
    """`restorable` has the status letters of the paths that were clean before the call."""
    checkout, actor = guarded.checkout, hook.actor(guarded)
    denial = hook.denial(guarded, violations)
    paths = [violation.path for violation in violations]
    new = [path for path in paths if restorable.get(path) == UNTRACKED]
    spoiled = [path for path in paths if restorable.get(path, UNTRACKED) != UNTRACKED]
    for kind, group in ((DELETE, new), (RESTORE, spoiled)):
        permits.permit(
            checkout, actor.conversation, {f"{checkout.root}/{at}": kind for at in group}
        )

    from taskfence.core.hints import Hint
    from taskfence.core.reasons.writes import ForeignWrite
    from taskfence.store import journal

    suggest = denial.suggest
    undo = [suggest.restore("HEAD", spoiled)] if spoiled else []
    undo += [("rm", "--", *map(suggest.path, new[:_MOST_TO_NAME]))] if new else []
    landed = [path for path in paths if path in committed]
    at_risk = [path for path in paths if path not in restorable and path not in committed]
    refusal = denial.refusal(
        ForeignWrite(denial.verdict, landed, at_risk),
        Hint("If your command did this, undo it (if not, leave it)", *undo) if undo else None,
    )
    journal.record(
        checkout, "foreign_write", actor.name, refusal, door="tool", conversation=actor.conversation
    )
    return f"taskfence: {refusal}"
