"""`integrate --to`: a validated integration waits on a branch, for a pull request."""

from collections.abc import Sequence

from taskfence.core.hints import Hint, taskfence
from taskfence.core.records import Proposal
from taskfence.core.tasks import Task
from taskfence.core.text import BLANK
from taskfence.errors import TaskfenceError
from taskfence.git import history, objects, refs, worktrees
from taskfence.guards.git.task_commits import task_of_branch
from taskfence.store.state import State
from taskfence.store.transactions import Draft, remote_of, transact
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context
from taskfence.tasks.requests import requested_patches

_MOVED_BY = "taskfence integrate --to"


def propose_argv(task_ids: Sequence[str]) -> tuple[str, ...]:
    return taskfence("integrate", *task_ids, "--to", f"integrate/{task_ids[0]}")


def require_free(state: State, tasks: list[Task], branch: str) -> str:
    """Returns the branch's tip, if it exists. Nothing may be on it that moving it would lose."""
    git = state.git
    tip = objects.commit_id(git, refs.HEADS + branch)
    if not history.is_branch_name(git, branch):
        fault = "is no name for a branch"
    elif branch == state.sources.branch:
        fault = "is the integration branch"
    elif task := task_of_branch(state, branch):
        fault = f"is the branch of task {task.id}"
    elif holder := worktrees.holder_of(state.checkout, branch):
        fault = f"is checked out in {holder.root}"
    elif tip and not _is_spare(state, branch, tip):
        fault = f"has commits that {state.sources.branch} lacks"
    else:
        return tip
    again = taskfence("integrate", *(task.id for task in tasks), "--to", BLANK)
    raise TaskfenceError(f"--to: {branch} {fault}.", Hint("Name a new branch", again))


def propose(
    context: Context, state: State, tasks: list[Task], branch: str, commit: str
) -> list[Hint]:
    """Puts `commit`, which was built on `state`, on the branch. Returns the next steps."""
    before = require_free(state, tasks, branch)
    proposals = {task.id: _proposal(state, task, branch, commit) for task in tasks}

    def decide(draft: Draft) -> None:
        for task in map(draft.state.task, proposals):
            record = record_changes.record_of(draft, task)
            record["proposal"] = proposals[task.id]
            record.pop("sent_back", None)
        ids = list(proposals)
        draft.record("propose", context.name, ids[0], tasks=ids, branch=branch, commit=commit)

    refs.move(state.git, refs.HEADS + branch, before, commit, _MOVED_BY)
    transact(context.checkout, decide)
    after_merge = Hint("Once its pull request is merged", ("git", "fetch"), taskfence("sync"))
    if remote := remote_of(state):
        remote.push_branch(branch, commit)
        return [after_merge]
    push = ("git", "push", *(["--force-with-lease"] if before else []), "origin", branch)
    return [Hint("To publish it", push), after_merge]


def _proposal(state: State, task: Task, branch: str, commit: str) -> Proposal:
    patches = {key: request["at"] for key, request in requested_patches(state, task).items()}
    integration = task.record.get("integration")
    work = integration["work"] if integration else branches.delivered_tip(state, task)
    return Proposal(branch=branch, commit=commit, work=work, patches=patches)


def _is_spare(state: State, branch: str, tip: str) -> bool:
    """An earlier proposal can be made again, unless somebody has added to it."""
    is_proposal = history.last_moved_by(state.git, refs.HEADS + branch) == _MOVED_BY
    return is_proposal or history.is_merged(state.git, state.trunk, tip)
