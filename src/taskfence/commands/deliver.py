"""`deliver`: checking a task's branch and recording its handoff package."""

import time
from dataclasses import dataclass

from taskfence.core.contracts import contract_version
from taskfence.core.records import CheckResult, Package
from taskfence.core.tasks import Task
from taskfence.core.text import command, counted, listed, paragraphs, step
from taskfence.errors import Refused
from taskfence.guards.git.ranges import Branch
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.transactions import Draft, latest, remote_of, transact
from taskfence.store.state import State
from taskfence.tasks import branches, checks, record_changes
from taskfence.tasks.branches import Work
from taskfence.tasks.context import Context, require_held
from taskfence.tasks.deliveries import branch_refusal, ended_refusal


@dataclass(frozen=True)
class Options:
    next_task: str = ""
    note: str = ""
    tool: str = ""
    draft: bool = False


def deliver(context: Context, task_id: str, options: Options) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    state = latest(context.checkout)
    state.require_trunk()
    task = state.task(task_id)
    if options.next_task:
        state.task(options.next_task)
    if task.state == "integrated":
        package = _check_again(context, state, task, options)
    else:
        package = _hand_in(context, state, task, options)
    return Outcome(package["status"], _summary(state, task, package), {"package": package})


def _hand_in(context: Context, state: State, task: Task, options: Options) -> Package:
    _require_holder(context, task)
    if remote := remote_of(state):
        remote.fetch(f"refs/heads/{task.branch}")
    if branches.name_detached_work(state, task):
        context.progress(f"Its worktree was on no branch, and is now on {task.branch}.")
    work = branches.work_of(state, task)
    branch = Branch(state, state.trunk, work.tip)
    refusal = branch_refusal(state, task, branch, "deliver", context.here)
    results = _acceptance(context, state, task, work.tip, skip=options.draft or bool(refusal))
    refusal = refusal or _acceptance_refusal(context, state, task, results)
    package = _package(state, task, work.tip, results, options)
    if branch.fork != work.tip:
        package["base"], package["changed_paths"] = branch.fork, branch.paths
    if refusal:
        package["status"] = "blocked"
    elif remote and work.branch:
        remote.push_branch(work.branch, work.tip)
    transact(context.checkout, lambda draft: _record_claimed(context, draft, package, work))
    if refusal:
        raise _blocked(refusal, package)
    return package


def _check_again(context: Context, state: State, task: Task, options: Options) -> Package:
    """Checks an integrated task against today's contract. Failure unmakes nothing."""
    if task.owner:
        context.require_owner(task, "deliver it")
    if not branches.trunk_contains(state, task):
        raise ended_refusal(state, task)
    results = _acceptance(context, state, task, state.trunk, skip=options.draft)
    package = _package(state, task, state.trunk, results, options)
    if earlier := task.record.get("package"):
        package["base"], package["changed_paths"] = earlier["base"], earlier["changed_paths"]
        for key in ("note", "tool", "next"):
            package[key] = package[key] or earlier[key]
    if refusal := _acceptance_refusal(context, state, task, results):
        package["status"] = "blocked"
        raise _blocked(refusal, package)
    transact(context.checkout, lambda draft: _record(context, draft, package))
    return package


def _require_holder(context: Context, task: Task) -> None:
    require_held(task)
    context.require_owner(task, "deliver it")


def _acceptance(
    context: Context, state: State, task: Task, tip: str, skip: bool
) -> list[CheckResult]:
    if skip:
        return [checks.not_run(each) for each in task.terms.acceptance]
    return checks.run_on_commit(state, tip, task.terms.acceptance, context.progress)


def _package(
    state: State, task: Task, tip: str, results: list[CheckResult], options: Options
) -> Package:
    """Its changes are those in the task's own paths, which is all that can be told of work that
    is on the integration branch already."""
    base = branches.starting_point(state, task)
    return Package(
        status="draft" if options.draft else "delivered",
        task=task.id,
        owner=task.owner,
        base=base,
        tip=tip,
        contract_version=contract_version(state.project, task.terms),
        changed_paths=branches.own_changes(state, task, base, tip),
        checks=results,
        note=options.note or None,
        tool=options.tool or None,
        next=options.next_task or None,
        at=time.time(),
    )


def _record_claimed(context: Context, draft: Draft, package: Package, work: Work) -> None:
    task = draft.state.task(package["task"])
    _require_holder(context, task)  # It may have changed hands while the checks ran.
    record = record_changes.set_owner(draft, task, task.owner)
    record["state"] = "delivered" if package["status"] == "delivered" else "claimed"
    record.setdefault("base", package["base"])
    if work.branch:
        record["branch"] = work.branch
    _record(context, draft, package)


def _record(context: Context, draft: Draft, package: Package) -> None:
    task = draft.state.task(package["task"])
    record = record_changes.record_of(draft, task)
    earlier = record.get("package")
    if package["note"] and not (earlier and earlier["note"] == package["note"]):
        record_changes.add_note(record, context.name, package["note"])
    record["package"] = package
    draft.record("deliver", context.name, task.id, result=package["status"], tip=package["tip"])


def _acceptance_refusal(
    context: Context, state: State, task: Task, results: list[CheckResult]
) -> Refused | None:
    failure = checks.first_failure(results)
    if failure is None:
        return None
    again = context.own_command("deliver", task.id)
    message = paragraphs(
        f"task {task.id} is not delivered: {checks.describe_failure(failure)}",
        _left_out(state, task),
        step("Only committed work counts. Commit a fix, then", again),
    )
    return Refused(message, "acceptance_failed")


def _blocked(refusal: Refused, package: Package) -> Refused:
    refusal.status = "blocked"
    refusal.details["package"] = package
    return refusal


def _left_out(state: State, task: Task) -> str:
    dirty = branches.uncommitted_work(state, task)
    return f"Uncommitted, and so not part of it: {listed(dirty)}" if dirty else ""


def _summary(state: State, task: Task, package: Package) -> str:
    is_draft = package["status"] == "draft"
    what = "a draft of" if is_draft else "the delivery of"
    size = counted(len(package["changed_paths"]), "changed path")
    integrate = command("taskfence", "integrate", task.id)
    return paragraphs(
        f"Recorded {what} {task.id} at {package['tip'][:12]}: {size}.",
        *(f"- {each['result'].replace('_', ' ')}: {each['command']}" for each in package["checks"]),
        _left_out(state, task),
        "" if is_draft or task.ended else step(f"Next, {state.project.integrator} runs", integrate),
    )
