"""Did a finished shell call change a path that its actor may not write?"""

from __future__ import annotations

import os
import time

from taskfence.core.actor import Actor
from taskfence.guards.agent.conflicts import without_incoming
from taskfence.repo import activity, calls, storage, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.ownership import Violation
    from taskfence.guards.agent.visit import Visit
    from taskfence.guards.scene import Scene
    from taskfence.repo.calls import Call

# Clients end a shell call after ten minutes, so an older record is of one that never ran.
_LONGEST_CALL_NS = 600 * 10**9


class Inquest:
    """Compares one checkout with the baseline that was taken when the call began."""

    def __init__(self, visit: Visit, scene: Scene, call: Call) -> None:
        checkout = scene.checkout
        self._visit, self._scene, self._call = visit, scene, call
        self._actor = Actor(*call.actor, is_agent=True, conversation=call.conversation)
        reflog_end, was_merging = call.watched[checkout.root]
        self._now = working_tree.dirty_paths(checkout.git)
        self._committed = working_tree.committed_since(checkout, reflog_end)
        if self._committed:
            from taskfence.guards.repairs import strays_among

            self._committed = strays_among(scene, self._committed)
        # Read last, which gives a baseline that ran beside the command the most time to end.
        baseline = calls.baseline_of(checkout, call, checkout.root)
        self._before = working_tree.recorded_status(baseline)
        before = self._before or {}
        self._suspects = [
            *(without_incoming(before) if was_merging else before),
            *(without_incoming(self._now) if working_tree.is_merging(checkout) else self._now),
            *self._committed,
        ]
        # Both by the file system's clock, which is what stamped the files.
        self._started = storage.changed_at(calls.file_of(checkout, call.id))
        self._baseline_ended = storage.changed_at(baseline)

    def report(self) -> str:
        foreign = self._foreign(sorted(filter(self._changed, set(self._suspects))))
        if not foreign or not (violations := self._unexplained(foreign)):
            return ""
        from taskfence.guards.agent.blame import blame

        restorable = {path: code for path, code in self._now.items() if self._was_clean(path)}
        return blame(self._visit, self._scene, violations, restorable, self._committed)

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
        violations = self._scene.fence(self._actor).judge_all(paths, lambda _task: True)
        if not violations:
            return []
        # The call may have claimed a task, and its new standing makes a write fair too.
        fence = self._scene.fence(self._visit.actor(self._scene))
        return [each for each in violations if fence.judge(each.path)]

    def _unexplained(self, violations: list[Violation]) -> list[Violation]:
        """Without what somebody who may write the path was doing at the same time."""
        checkout, root = self._scene.checkout, self._scene.checkout.root
        entries = activity.since(checkout, self._call.started)
        announced = {*self._call.pending, *(entry.path for entry in entries)}
        busy = {(entry.name, entry.is_integrator) for entry in entries if entry.path == root}
        busy |= {
            other.actor
            for other in calls.in_flight(checkout)
            if root in other.watched and time.time_ns() - other.started < _LONGEST_CALL_NS
        }
        fences = [self._scene.fence(Actor(*other)) for other in busy]
        return [
            violation
            for violation in violations
            if self._absolute(violation.path) not in announced
            and all(fence.judge(violation.path) for fence in fences)
        ]

    def _absolute(self, path: str) -> str:
        return f"{self._scene.checkout.root}/{path}"
