"""Why a command on a task, a request, a worktree or a skill is refused."""

from collections.abc import Sequence

from taskfence.core.reasons import Reason

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.contracts import Skill
    from taskfence.core.gates.isolation import Verdict
    from taskfence.core.gates.skills import Verdict as SkillVerdict

_MOST_KEPT_ITEMS = 200


class TaskReason(Reason):
    pass


class TaskEnded(TaskReason):
    code = "task_ended"
    status = "blocked"
    task: str
    state: str


class NotClaimed(TaskReason):
    code = "task_not_claimed"
    task: str


class WrongState(TaskReason):
    code = "wrong_state"
    task: str
    state: str
    action: str


class WrongAsker(TaskReason):
    """`asker` is empty when unknown. `entitled` is somebody who would not be refused."""

    asker: str
    entitled: str


class OwnedByOther(WrongAsker):
    """`how_lost` is set if the task was the asker's before."""

    code = "owned_by_other"
    task: str
    action: str
    how_lost: str = ""


class IntegratorRequired(WrongAsker):
    code = "integrator_required"
    action: str


class DeciderRequired(WrongAsker):
    code = "decision_owner_required"


class NoEscalation(TaskReason):
    code = "no_open_escalation"
    task: str


class NotIsolated(TaskReason):
    """The isolation gate does not let the task have its paths."""

    status = "blocked"
    task: str
    verdict: "Verdict"

    @property
    def codes(self) -> Sequence[str]:
        return self.verdict.reasons

    def details(self) -> dict[str, object]:
        return {key: value for key, value in self.verdict.as_json().items() if key != "status"}


class IncompleteContract(NotIsolated):
    """As `NotIsolated`, where only a change to the committed `contract` file helps."""

    contract: str


class HeldByOther(NotIsolated):
    """`stale_after` is in seconds."""

    owner: str
    state: str
    is_stale: bool
    stale_after: float
    may_take_over: bool


class PathsInContract(TaskReason):
    code = "policy_file"
    task: str
    contract: str


class NotAPathOfTask(TaskReason):
    code = "path_not_claimed"
    task: str
    pattern: str
    held: list[str]


class NoPathLeft(TaskReason):
    code = "exclusive_paths_missing"
    task: str


class NoSuchRequest(TaskReason):
    """With `of_asker`, others may have one."""

    code = "no_such_request"
    path: str
    of_asker: bool = False


class NotShared(TaskReason):
    code = "shared_artifact_not_declared"
    path: str


class AlreadyLent(TaskReason):
    code = "already_lent"
    path: str
    borrower: str


class PersonRequired(TaskReason):
    code = "guard_bypass"


class NoWorktree(TaskReason):
    code = "no_worktree"
    task: str


class WorktreeInUse(TaskReason):
    """`notes` say what was repaired on the way."""

    code = status = "in_use"
    public = "task path notes"
    task: str
    path: str
    notes: list[str]


class WorktreeKept(TaskReason):
    """`kept` is what removal would lose, by reason code."""

    status = "kept"
    public = "task path notes"
    task: str
    path: str
    notes: list[str]
    kept: dict[str, list[str]]

    @property
    def codes(self) -> Sequence[str]:
        return list(self.kept)

    def details(self) -> dict[str, object]:
        kept = {code: items[:_MOST_KEPT_ITEMS] for code, items in self.kept.items()}
        return super().details() | {"kept": kept}


class SkillNotSelected(TaskReason):
    verdict: "SkillVerdict"
    skill: "Skill"

    def __init__(self, verdict: "SkillVerdict", skill: "Skill") -> None:
        super().__init__(verdict, skill)
        self.code, self.status = verdict.phase, verdict.status

    def details(self) -> dict[str, object]:
        return {key: value for key, value in vars(self.verdict).items() if key != "status"}
