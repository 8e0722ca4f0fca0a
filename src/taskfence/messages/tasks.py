"""Why a command on a task, a request, a worktree or a skill is refused."""

from taskfence.core.reasons import tasks as why


def words(reason: why.TaskReason) -> str:
    raise NotImplementedError(reason)
