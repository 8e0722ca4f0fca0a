"""Why work is not delivered, integrated, closed or resumed."""

from __future__ import annotations

from taskfence.core.reasons import Reason
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.records import CheckResult, Evidence, Note


class DeliveryReason(Reason):
    pass


class AcceptanceFailed(DeliveryReason):
    code = "acceptance_failed"
    task: str
    check: CheckResult
    uncommitted: list[str]


class WorkReverted(DeliveryReason):
    code, public = "work_reverted", "paths"
    task: str
    branch: str
    paths: list[str]


class EndedWithoutItsWork(DeliveryReason):
    code, status = "task_ended", "blocked"
    task: str
    branch: str


class NotDelivered(DeliveryReason):
    code = "not_delivered"
    task: str


class MovedSinceDelivery(DeliveryReason):
    code = "moved_since_delivery"
    task: str


class DeliveredCommitMissing(MovedSinceDelivery):
    pass


class EscalationOpen(DeliveryReason):
    code, status, public = "escalation_open", "human_decision_required", "task"
    task: str
    question: str


class RivalExperiments(DeliveryReason):
    code, status, public = "rival_experiments", "state_conflict", "task"
    task: str
    rivals: list[str]
    experiment: str


class MergeConflict(DeliveryReason):
    """`causes` has a few words for each path where it is not about the same lines."""

    code, status, public = "merge_conflict", "state_conflict", "task paths"
    task: str
    paths: list[str]
    causes: dict[str, str]


class NumberTaken(DeliveryReason):
    """`rivals` has, for each of the task's files, the one that has its number."""

    code, status, public = "merge_conflict", "state_conflict", "task paths"
    task: str
    paths: list[str]
    rivals: dict[str, str]


class RemakeFailed(DeliveryReason):
    code, status, public = "merge_command_failed", "state_conflict", "task paths check"
    task: str
    paths: list[str]
    check: CheckResult


class IntegrationGoesFirst(DeliveryReason):
    code = "integration_in_progress"
    branch: str
    is_running: bool


class PatchReason(DeliveryReason):
    """The patch was requested for `path`, and `paths` are where it fails."""

    status, public = "state_conflict", "task paths"
    task: str
    path: str
    paths: list[str]


class PatchDoesNotFit(PatchReason):
    code = "patch_conflict"


class PatchTouchesOtherPaths(PatchReason):
    code, status = "patch_out_of_bounds", "needs_rework"


class PatchedFileIsLent(PatchReason):
    code = "shared_artifact"
    borrower: str


class CheckoutCollision(DeliveryReason):
    """Uncommitted `paths`, or a paused `operation`, where the branch is checked out."""

    code, status, public = "checkout_collision", "state_conflict", "paths"
    branch: str
    checkout: str
    paths: list[str]
    operation: str = ""


class TrunkDiverged(DeliveryReason):
    code, status = "trunk_diverged", "state_conflict"
    branch: str
    remote: str


class NoValidateCommands(DeliveryReason):
    code, status = "no_validate_commands", "repository_validation_required"


class ValidationFailed(DeliveryReason):
    """`tasks` are those that the validated commit would have integrated."""

    code, status = "repository_validation_failed", "repository_validation_required"
    public = "evidence"
    evidence: Evidence
    check: CheckResult
    tasks: list[str]


class WorkNotMerged(DeliveryReason):
    """`commits` is empty for a task that has none of its own to look for."""

    code, status, public = "work_not_merged", "needs_rework", "task"
    task: str
    branch: str
    commits: list[str]


class PrerequisitesUnmet(DeliveryReason):
    code, status = "missing_prerequisite", "blocked"
    task: str
    missing: list[str]

    def details(self) -> dict[str, object]:
        return {"route": None, "isolated_paths": [], "missing": self.missing}


class PrerequisiteFirst(DeliveryReason):
    """The task is built on `below`, which is in that `state`."""

    code, status, public = "missing_prerequisite", "blocked", "task"
    task: str
    below: str
    state: str

    def details(self) -> dict[str, object]:
        return super().details() | {"missing": [self.below]}


class LeftBehind(Value):
    """What a task's last owner left."""

    worktree: str | None
    lost_worktree: str | None
    paused: str | None
    uncommitted: list[str]
    unmerged_commits: list[str]
    notes: list[Note]


class GateSaidNo(DeliveryReason):
    """A gate's verdict gives the `code` and `status`. `answer` is the command's JSON."""

    code: str
    status: str
    task: str
    answer: dict[str, object]

    def details(self) -> dict[str, object]:
        return self.answer


class CannotRecover(GateSaidNo):
    left: LeftBehind


class CannotResume(GateSaidNo):
    tool: str
