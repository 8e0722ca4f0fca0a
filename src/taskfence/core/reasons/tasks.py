"""Why a command on a task, a request, a worktree or a skill is refused."""

from taskfence.core.reasons import Reason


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
