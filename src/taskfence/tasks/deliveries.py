"""Whether a task's work may go into the integration branch, and what is left once it has."""

from collections.abc import Iterator
from itertools import count

from taskfence.core.contracts import contract_version
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.records import SentBack
from taskfence.core.tasks import Task
from taskfence.core.text import listed
from taskfence.errors import Refused, refused
from taskfence.git import objects
from taskfence.guards.git.ranges import Branch
from taskfence.guards.git.task_commits import follow_rename
from taskfence.store.record.conversations import CHECK_OUTPUT, THE_CLONE, Conversations
from taskfence.store.state import State
from taskfence.tasks import branches
from taskfence.tasks.context import Context
from taskfence.tasks.requests import is_applicable, unanswered, withdraw_argv


def branch_refusal(
    state: State, task: Task, branch: Branch, verb: str, here: str
) -> Refused | None:
    """What is wrong with a task's branch under the contracts in force, for a reader in `here`."""
    judgement = branch.judge_as_task(task)
    if judgement.violations:
        return branch.refusal(judgement, f"{verb} task {task.id}", here)
    if paths := branches.reverted_work(state, task, branch.fork):
        text = (
            f"{state.sources.branch} merged and then reverted task {task.id}'s earlier work in "
            f"{listed(paths)}, so git would leave that work out of a new merge."
        )
        reason = Reason("work_reverted", text, details={"paths": paths})
        return refused(reason, _bring_back(state, task, branch.fork, paths))
    return None


def ended_refusal(state: State, task: Task) -> Refused:
    look = Hint("To see why, and how to open it again", taskfence("recover", task.id))
    text = f"task {task.id} has ended, and {state.sources.branch} lacks its work."
    return refused(Reason("task_ended", text, "blocked"), look)


def require_nothing_later(context: Context, state: State, task: Task) -> None:
    """An integrated task takes no more work, so what its branch has gained would go nowhere."""
    task = follow_rename(state, task)
    holder = state.board.branch_holder(task.branch)
    if holder and holder.task != task.id:
        return
    tip = branches.tip_of(state, task, acting_here=True)
    if not (commits := branches.work_since_integration(state, task, tip)):
        return
    name = next(each for n in count(2) if (each := f"{task.id}-{n}") not in state.tasks)
    terms = task.terms
    flags = {
        "--path": terms.exclusive_paths,
        "--accept": terms.acceptance,
        "--stop": terms.stop_conditions,
    }
    words = (f"{flag}={value}" for flag, values in flags.items() for value in values)
    start = task.branch if objects.commit_id(state.git, task.branch) == tip else tip[:12]
    text = (
        f"task {task.id} is integrated and takes no more work, but {task.branch} has commits that "
        f"{state.sources.branch} lacks: {listed(commits, 3)}."
    )
    if task.owner and not context.actor.is_agent:  # Else a person would act as the integrator.
        context = context.replace(as_name=task.owner)
    raise refused(
        Reason("commits_after_integration", text, "blocked", {"commits": commits}),
        Hint(
            "To deliver them as a new task",
            context.own_argv("claim", name, *words),
            context.own_argv("start", name, "--from", start),
            context.own_argv("deliver", name),
        ),
    )


def merge_trunk_argv(state: State, task: Task) -> tuple[str, ...]:
    remote = state.project.remote
    merge = ("pull", "--no-rebase", "--no-edit", remote) if remote else ("merge", "--no-edit")
    return *branches.git_in_worktree(state, task), *merge, state.sources.branch


def renumbering(state: State, task: Task, moves: dict[str, str]) -> list[tuple[str, ...]]:
    git = branches.git_in_worktree(state, task)
    return [
        *((*git, "mv", "--", old, new) for old, new in moves.items()),
        (*git, "commit", "-m", "Take a free number"),
        taskfence("deliver", task.id),
    ]


def keep_output(state: State, task: str, sent_back: SentBack, output: str) -> None:
    """Of the check that sent a delivery back. It stays in this clone, for the owner's brief."""
    memory, kind = Conversations.of(state.checkout), _output_kind(task, sent_back)
    with memory.record:
        memory.forget(THE_CLONE, kind, memory.recall(THE_CLONE, kind))
        memory.remember(THE_CLONE, kind, [output])


def kept_output(state: State, task: Task) -> str:
    kind = _output_kind(task.id, task.record["sent_back"])
    return "".join(Conversations.of(state.checkout).recall(THE_CLONE, kind))


def _output_kind(task: str, sent_back: SentBack) -> str:
    return f"{CHECK_OUTPUT} {task} {sent_back['at']}"


def describe_superseded(state: State, superseded: list[str]) -> Iterator[str]:
    if superseded:
        yield f"Superseded, with their worktrees kept: {listed(superseded)}."
    if assigned := [name for name in superseded if state.tasks[name].terms.owner]:
        files = listed([state.contracts.paths[name] for name in assigned])
        yield f"Clones without the ledger see a claim until `owner` is gone from {files}."


def loose_ends(context: Context, state: State, tasks: list[Task]) -> Iterator[Hint]:
    """What is left to do once these tasks are integrated."""
    if unchecked := [task for task in tasks if _was_checked_under_other_terms(state, task)]:
        yield Hint(
            "The contract changed after delivery. To run the checks that it now names",
            *(context.own_argv("deliver", task.id) for task in unchecked),
        )
    ids = {task.id for task in tasks}
    waiting = [
        request
        for request in unanswered(state)
        if request["task"] in ids and not is_applicable(state, request)
    ]
    if waiting:
        paths = listed([request["path"] for request in waiting])
        yield Hint(
            f"Still requested, and to be changed by hand: {paths}. Once that is done",
            *(withdraw_argv(context, request) for request in waiting),
        )
    if with_worktree := [task.id for task in tasks if state.worktree_of(task)]:
        yield Hint(
            "To remove what is no longer needed",
            *(context.own_argv("finish", task) for task in with_worktree),
        )


def _bring_back(state: State, task: Task, fork: str, paths: list[str]) -> Hint:
    git = branches.git_in_worktree(state, task)
    tip = branches.tip_of(state, task, acting_here=True) or fork
    pathspecs = [f":(top,literal){path}" for path in paths]
    return Hint(
        f"To bring it back, {task.owner} runs",
        merge_trunk_argv(state, task),
        (*git, "restore", f"--source={tip[:12]}", "--staged", "--worktree", *pathspecs),
        (*git, "commit", "-m", "Bring back the reverted work"),
        taskfence("deliver", task.id),
    )


def _was_checked_under_other_terms(state: State, task: Task) -> bool:
    package, version = task.record.get("package"), contract_version(state.project, task.terms)
    return package is not None and package["contract_version"] != version
