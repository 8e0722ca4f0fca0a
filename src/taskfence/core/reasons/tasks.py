"""Why a command on a task, a request, a worktree or a skill is refused."""

from taskfence.core.reasons import Reason


class TaskReason(Reason):
    pass
