"""The check after a shell call: did it change a path that its actor may not write?"""

from __future__ import annotations

import os
import time

from taskfence.core.actor import Actor
from taskfence.repo import activity, calls, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.ownership import Violation
    from taskfence.guards.scene import Scene
    from taskfence.guards.visit import Visit
    from taskfence.repo.calls import Call

# Clients end a shell call after ten minutes, so an older record is of one that never ran.
_LONGEST_CALL_NS = 600 * 10**9


def review(visit: Visit) -> str:
    """What to tell the model, if anything."""
    home = visit.scenes.around(visit.call.folder) or visit.home
    call = calls.find(home.checkout, visit.call.id) if home else None
    if not home or not call:
        return ""
    reports = []
    try:
        for number, root in enumerate(call.watched):
            baseline = calls.file_of(home.checkout, call.id, f".{number}")
            if (scene := visit.scenes.around(root)) and os.path.exists(baseline):
                reports.append(_Review(visit, scene, call, baseline).report())
        activity.note(home.checkout, Actor(*call.actor), call.watched)
    finally:
        calls.end(home.checkout, call)
    return "\n".join(filter(None, reports))


class _Review:
    def __init__(self, visit: Visit, scene: Scene, call: Call, baseline: str) -> None:
        from taskfence.repo import working_tree

        self._visit, self._scene, self._call = visit, scene, call
        self._actor = Actor(*call.actor, is_agent=True, conversation=call.conversation)
        # By the file system's clock, which is what stamped the files.
        self._started = (storage.signature(calls.file_of(scene.checkout, call.id)) or (0,))[0]
        self._now = working_tree.dirty_paths(scene.checkout.git)
        self._baseline_ended = (storage.signature(baseline) or (0,))[0]
        recorded = storage.read(baseline) or b""
        self._baseline_is_whole = recorded.startswith(b"## ")
        self._before = working_tree.parse_status(recorded.partition(b"\0")[2])
        if working_tree.operation_in_progress(scene.checkout):
            # What a merge or a rebase brought in is git's doing.
            brought_in = {
                path
                for path, code in self._now.items()
                if code[1] == " " or code in working_tree.UNMERGED
            }
            self._now = {path: code for path, code in self._now.items() if path not in brought_in}

    def report(self) -> str:
        changed = [path for path in self._before | self._now if self._changed(path)]
        # The call may have claimed a task, or ended one: either standing makes a write fair.
        fences = [
            self._scene.fence(actor) for actor in (self._actor, self._visit.actor(self._scene))
        ]
        before, after = (fence.judge_all(changed, lambda _task: True) for fence in fences)
        still_foreign = {violation.path for violation in after}
        violations = self._unexplained([each for each in before if each.path in still_foreign])
        return self._tell(violations) if violations else ""

    def _changed(self, path: str) -> bool:
        if signature := storage.signature(self._absolute(path)):
            return signature[0] >= self._started and not os.path.isdir(self._absolute(path))
        if not self._baseline_is_whole:
            return False
        # It is gone. A baseline that ran beside the command may already show that, but then the
        # folder has changed since the call began and before the baseline ended.
        if "D" not in self._before.get(path, ""):
            return True
        folder = storage.signature(os.path.dirname(self._absolute(path)))
        return folder is not None and self._started < folder[0] <= self._baseline_ended

    def _unexplained(self, violations: list[Violation]) -> list[Violation]:
        """Without what somebody who may write the path was doing at the same time."""
        if not violations:
            return []
        checkout, root = self._scene.checkout, self._scene.checkout.root
        entries = activity.since(checkout, self._call.started)
        named = {*self._call.pending, *(entry.path for entry in entries)}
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
            if self._absolute(violation.path) not in named
            and all(fence.judge(violation.path) for fence in fences)
        ]

    def _tell(self, violations: list[Violation]) -> str:
        from taskfence.core.text import command, listed, step
        from taskfence.guards.denials import Denial
        from taskfence.guards.watch import permit_undo
        from taskfence.repo import journal
        from taskfence.repo.working_tree import UNTRACKED
        from taskfence.shell.effects import DELETE, RESTORE

        scene, here = self._scene, self._visit.call.cwd
        denial = Denial(scene.checkout, scene.board, self._actor, violations, here)
        paths = [violation.path for violation in violations]
        were_clean = [
            path for path in paths if self._baseline_is_whole and path not in self._before
        ]
        undo = {path: DELETE if self._now[path] == UNTRACKED else RESTORE for path in were_clean}
        permit_undo(
            scene,
            self._call.conversation,
            {self._absolute(path): kind for path, kind in undo.items()},
        )
        commands = []
        if tracked := [path for path in undo if undo[path] == RESTORE]:
            commands.append(
                f"git restore --source=HEAD --staged --worktree {denial.pathspecs(tracked)}"
            )
        if new := [path for path in undo if undo[path] == DELETE]:
            commands.append(
                command("rm", "--", *(os.path.relpath(self._absolute(path), here) for path in new))
            )
        steps = (
            [step("If your command did this, undo it (if not, leave it)", *commands)]
            if commands
            else []
        )
        if at_risk := [path for path in paths if path not in undo]:
            steps.append(
                f"Do not restore {listed(at_risk)}: uncommitted work may be in it. Tell the owner."
            )
        headline = (
            f"{listed(paths)} changed while your command ran, and is not yours to write. "
            "Nothing was reverted."
        )
        refusal = denial.refusal(headline, *steps)
        journal.record(scene.checkout, "foreign_write", self._actor.name, refusal, door="tool")
        return f"taskfence: {refusal}"

    def _absolute(self, path: str) -> str:
        return f"{self._scene.checkout.root}/{path}"
