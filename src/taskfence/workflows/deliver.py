"""`deliver`: checking a task's branch and recording its handoff package."""

import time
from dataclasses import dataclass

from taskfence.core.contracts import contract_version
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.records import CheckResult, Package
from taskfence.core.tasks import Task
from taskfence.core.text import command, counted, listed, step
from taskfence.guards.denials import Denial
from taskfence.guards.ranges import Branch
from taskfence.repo import branches, ledger_ref, objects, working_tree
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, latest, remote_of, transact
from taskfence.workflows import checks, custody
from taskfence.workflows.context import Context, Outcome, paragraphs, require_held


@dataclass(frozen=True)
class Options:
    next_task: str = ""
    note: str = ""
    tool: str = ""
    draft: bool = False


def deliver(context: Context, task_id: str, options: Options) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    state = latest(context.checkout)
    task = _deliverable(context, state, task_id)
    if options.next_task:
        state.task(options.next_task)
    remote = remote_of(state)
    if remote:
        remote.fetch(f"refs/heads/{task.branch}")
    tip, branch_name = _work_of(state, task)
    branch = Branch(state, state.trunk, tip)
    refusal = out_of_bounds(state, task, branch, "deliver")
    results = [checks.not_run(each) for each in task.terms.acceptance]
    if not refusal and not options.draft:
        results = checks.run_on_commit(state, tip, task.terms.acceptance, context.progress)
        refusal = _acceptance_refusal(task, results)
    package = _package(state, task, branch, tip, results, options)
    if refusal:
        package["status"] = "blocked"
    elif remote and branch_name:
        remote.push_branch(branch_name, tip)

    def decide(draft: Draft) -> None:
        current = _deliverable(context, draft.state, task_id)
        record = custody.record_of(draft, current)
        if not current.ended:
            custody.set_owner(draft, current, current.owner)
            record["state"] = "delivered" if package["status"] == "delivered" else "claimed"
        if branch_name:
            record["branch"] = branch_name
        record["package"] = package
        custody.add_note(record, context.name, options.note)
        draft.record("deliver", context.name, task.id, result=package["status"], tip=tip)

    if not (task.ended and refusal):  # A failed recheck does not unmake an integrated delivery.
        transact(context.checkout, decide)
    if refusal:
        refusal.status = "blocked"
        refusal.details["package"] = package
        raise refusal
    return Outcome(package["status"], _summary(state, task, package), {"package": package})


def out_of_bounds(state: State, task: Task, branch: Branch, verb: str) -> Refused | None:
    judgement = branch.judge_as_task(task)
    if not judgement.violations:
        return None
    denial = Denial(state.checkout, judgement.board, judgement.actor, judgement.violations)
    return denial.of_branch(f"{verb} task {task.id}", branch.fork)


def _deliverable(context: Context, state: State, task_id: str) -> Task:
    """An integrated task can be delivered again, which checks it against today's contract."""
    task = state.task(task_id)
    if task.state != "integrated":
        require_held(task)
    if task.owner:
        context.require_owner(task, "deliver it")
    state.require_trunk()
    return task


def _work_of(state: State, task: Task) -> tuple[str, str]:
    """The commit to deliver and its branch. Work done on the integration branch has none."""
    if task.ended:
        return state.trunk, ""
    worktree, tip = state.worktree_of(task), branches.tip_of(state, task, acting_here=True)
    if tip and not worktree:
        return tip, task.branch
    git = (worktree or state.checkout).git
    head, current = objects.require_commit(git, "HEAD"), objects.current_branch(git)
    if tip and (current == task.branch or head == tip):
        return tip, task.branch
    if current == state.sources.branch:
        return state.trunk, ""
    other = state.board.branch_holder(current)
    if current and not (other and other.task != task.id):
        return head, current
    raise TaskfenceError(
        f"{git.folder} is not on a branch of task {task.id}.",
        step(
            "Put the work on one, then deliver again",
            command("git", "-C", git.folder, "switch", "-c", f"{task.id}-{head[:7]}"),
        ),
    )


def _package(
    state: State, task: Task, branch: Branch, tip: str, results: list[CheckResult], options: Options
) -> Package:
    package = Package(
        status="draft" if options.draft else "delivered",
        task=task.id,
        owner=task.owner,
        base=branch.fork,
        tip=tip,
        contract_version=contract_version(state.project, task.terms),
        changed_paths=branch.paths,
        checks=results,
        note=options.note or None,
        tool=options.tool or None,
        next=options.next_task or None,
        at=time.time(),
    )
    if task.ended and (earlier := task.record.get("package")):
        package["base"], package["changed_paths"] = earlier["base"], earlier["changed_paths"]
        for key in ("note", "tool", "next"):
            package[key] = package[key] or earlier[key]
    return package


def _acceptance_refusal(task: Task, results: list[CheckResult]) -> Refused | None:
    failure = checks.first_failure(results)
    if failure is None:
        return None
    again = step(
        "Only committed work counts. Commit a fix, then", command("taskfence", "deliver", task.id)
    )
    return Refused(
        f"task {task.id} is not delivered: {checks.describe_failure(failure)}\n{again}",
        "acceptance_failed",
    )


def _summary(state: State, task: Task, package: Package) -> str:
    what = "a draft of" if package["status"] == "draft" else "the delivery of"
    lines = [
        (
            f"Recorded {what} {task.id} at {package['tip'][:12]}: "
            f"{counted(len(package['changed_paths']), 'changed path')}."
        )
    ]
    lines += [
        f"- {check['result'].replace('_', ' ')}: {check['command']}" for check in package["checks"]
    ]
    if (worktree := state.worktree_of(task)) and (
        dirty := list(working_tree.dirty_paths(worktree.git))
    ):
        lines.append(f"Uncommitted, and so not part of it: {listed(dirty)}")
    if package["status"] == "delivered" and not task.ended:
        lines.append(
            step(
                f"Next, {state.project.integrator} runs", command("taskfence", "integrate", task.id)
            )
        )
    return paragraphs(*lines)
