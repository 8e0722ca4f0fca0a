"""Whether a task's work may go into the integration branch, and what is left once it has."""

from collections.abc import Iterator

from taskfence.core.contracts import contract_version
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, paragraphs, step
from taskfence.errors import Refused
from taskfence.git import objects
from taskfence.guards.git.ranges import Branch
from taskfence.store.state import State
from taskfence.tasks import branches
from taskfence.tasks.context import Context, decide_command
from taskfence.tasks.requests import is_applicable, withdraw_command


def require_ready(state: State, tasks: list[Task], here: str) -> None:
    """Refuses unless these deliveries may be integrated together."""
    for task in tasks:
        _require_no_escalation(state, task)
        _require_no_rival(task, tasks)
        if refusal := _needs_rework(state, task, here):
            refusal.status = "needs_rework"
            refusal.details["task"] = task.id
            raise refusal


def branch_refusal(
    state: State, task: Task, branch: Branch, verb: str, here: str
) -> Refused | None:
    """What is wrong with a task's branch under the contracts in force, for a reader in `here`."""
    judgement = branch.judge_as_task(task)
    if judgement.violations:
        return branch.refusal(judgement, f"{verb} task {task.id}", here)
    if paths := branches.reverted_work(state, task, branch.fork):
        return _reverted(state, task, branch.fork, paths)
    return None


def ended_refusal(state: State, task: Task) -> Refused:
    message = f"task {task.id} has ended, and {state.sources.branch} lacks its work."
    look = step("To see why, and how to open it again", command("taskfence", "recover", task.id))
    return Refused(paragraphs(message, look), "task_ended", status="blocked")


def git_in_worktree(state: State, task: Task, *args: str) -> str:
    """A git command for the task's owner, which runs in its worktree if that is on this machine."""
    worktree = state.worktree_of(task)
    return command("git", *(("-C", worktree.root) if worktree else ()), *args)


def merge_trunk_command(state: State, task: Task) -> str:
    remote = state.project.remote
    merge = ("pull", "--no-rebase", "--no-edit", remote) if remote else ("merge", "--no-edit")
    return git_in_worktree(state, task, *merge, state.sources.branch)


def deliver_command(task: Task) -> str:
    return command("taskfence", "deliver", task.id)


def _require_no_escalation(state: State, task: Task) -> None:
    if escalation := task.record.get("escalation"):
        answer = step(f"{state.project.decider} answers with", decide_command(task.id))
        message = f"task {task.id} waits for a decision: {escalation['text']}\n{answer}"
        raise Refused(message, "escalation_open", status="human_decision_required", task=task.id)


def _require_no_rival(task: Task, tasks: list[Task]) -> None:
    group = task.terms.experiment
    rivals = [each.id for each in tasks if group and each.terms.experiment == group]
    if len(rivals) > 1:
        choose = step("Choose one, such as", command("taskfence", "integrate", task.id))
        message = f"{listed(rivals)} are rivals in the experiment {group}.\n{choose}"
        raise Refused(message, "rival_experiments", status="state_conflict", task=task.id)


def _needs_rework(state: State, task: Task, here: str) -> Refused | None:
    if task.ended:
        return ended_refusal(state, task)
    again = step(f"{task.owner or 'Whoever claims it'} delivers with", deliver_command(task))
    if task.state != "delivered":
        return Refused(f"task {task.id} is not delivered.\n{again}", "not_delivered")
    delivered = branches.delivered_tip(state, task)
    if not delivered:
        cause = f"task {task.id} was delivered at a commit that this clone lacks."
        return Refused(f"{cause} It must be pushed, or else\n{again}", "moved_since_delivery")
    if _has_moved(state, task, delivered):
        cause = f"task {task.id} has moved since its delivery."
        return Refused(f"{cause}\n{again}", "moved_since_delivery")
    return branch_refusal(state, task, Branch(state, state.trunk, delivered), "integrate", here)


def _has_moved(state: State, task: Task, delivered: str) -> bool:
    if tip := branches.tip_of(state, task):
        return tip != delivered
    works_on_trunk = objects.is_ancestor(state.git, delivered, state.trunk)
    return works_on_trunk and bool(branches.own_changes(state, task, delivered, state.trunk))


def _reverted(state: State, task: Task, fork: str, paths: list[str]) -> Refused:
    cause = (
        f"{state.sources.branch} merged and then reverted task {task.id}'s earlier work in "
        f"{listed(paths)}, so git would leave that work out of a new merge."
    )
    tip = branches.tip_of(state, task, acting_here=True) or fork
    pathspecs = [f":(top,literal){path}" for path in paths]
    source = f"--source={tip[:12]}"
    way = step(
        f"To bring it back, {task.owner} runs",
        merge_trunk_command(state, task),
        git_in_worktree(state, task, "restore", source, "--staged", "--worktree", *pathspecs),
        git_in_worktree(state, task, "commit", "-m", "Bring back the reverted work"),
        deliver_command(task),
    )
    return Refused(paragraphs(cause, way), "work_reverted", paths=paths)


def loose_ends(
    context: Context, state: State, tasks: list[Task], superseded: list[str]
) -> Iterator[str]:
    if superseded:
        yield f"Superseded, with their worktrees kept: {listed(superseded)}."
    if assigned := [name for name in superseded if state.tasks[name].terms.owner]:
        files = listed([state.contracts.paths[name] for name in assigned])
        yield f"Clones without the ledger see a claim until `owner` is gone from {files}."
    if unchecked := [task for task in tasks if _was_checked_under_other_terms(state, task)]:
        yield step(
            "The contract changed after delivery. To run the checks that it now names",
            *(context.own_command("deliver", task.id) for task in unchecked),
        )
    ids = {task.id for task in tasks}
    waiting = [
        request
        for request in state.records["requests"].values()
        if request["task"] in ids and not is_applicable(state, request)
    ]
    if waiting:
        paths = listed([request["path"] for request in waiting])
        yield step(
            f"Still requested, and to be changed by hand: {paths}. Once that is done",
            *(withdraw_command(context, request) for request in waiting),
        )
    if with_worktree := [task.id for task in tasks if state.worktree_of(task)]:
        yield step(
            "To remove what is no longer needed",
            *(context.own_command("finish", task) for task in with_worktree),
        )


def _was_checked_under_other_terms(state: State, task: Task) -> bool:
    package, version = task.record.get("package"), contract_version(state.project, task.terms)
    return package is not None and package["contract_version"] != version
