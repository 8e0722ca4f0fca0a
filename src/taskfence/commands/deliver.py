"""`deliver`: checking a task's branch and recording its handoff package."""

import time
from dataclasses import dataclass

from taskfence.core.contracts import contract_version
from taskfence.core.hints import Hint, taskfence
from taskfence.core.lifecycle import Action
from taskfence.core.reasons import Reason
from taskfence.core.records import CheckResult, Package
from taskfence.core.tasks import Task, goes_after
from taskfence.core.text import counted, listed, paragraphs
from taskfence.errors import Refused, refused
from taskfence.guards.git.ranges import Branch
from taskfence.guards.git.task_commits import claimed_by
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, remote_of, transact
from taskfence.tasks import branches, checks, record_changes, stacks
from taskfence.tasks.branches import TaskTip
from taskfence.tasks.context import Context
from taskfence.tasks.deliveries import branch_refusal, ended_refusal, require_nothing_later


@dataclass(frozen=True)
class DeliveryOptions:
    next_task: str = ""
    note: str = ""
    tool: str = ""
    draft: bool = False


def deliver(context: Context, task_id: str, options: DeliveryOptions) -> Outcome:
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
    integrate = Hint(f"Next, {state.project.integrator} runs", taskfence("integrate", task.id))
    hints = [] if options.draft or task.ended else [integrate]
    return Outcome(package["status"], _summary(state, task, package), {"package": package}, hints)


def _hand_in(context: Context, state: State, task: Task, options: DeliveryOptions) -> Package:
    context.require(state, task, "deliver")
    if remote := remote_of(state):
        related = (task, *goes_after(state.tasks, task))
        remote.fetch(*(f"refs/heads/{each.branch}" for each in related))
    if branches.name_detached_work(state, task):
        context.progress(f"Its worktree was on no branch, and is now on {task.branch}.")
    work = branches.work_of(state, task)
    branch = Branch(state, state.trunk, work.tip)
    if branch.fork == work.tip and not options.draft:
        _require_committed(context, state, task, work.tip, options)
    refusal = branch_refusal(state, task, branch, "deliver", context.here)
    results = _acceptance(context, state, task, work.tip, skip=options.draft or bool(refusal))
    refusal = refusal or _acceptance_refusal(context, state, task, results)
    package = _package(state, task, work.tip, results, options)
    if branch.fork != work.tip:
        package["base"], package["changed_paths"] = branch.own_work(task)
    if refusal:
        package["status"] = "blocked"
    elif remote and work.branch:
        remote.push_branch(work.branch, work.tip)
    transact(context.checkout, lambda draft: _record_hand_in(context, draft, package, work))
    if refusal:
        raise _blocked(refusal, package)
    return package


def _check_again(context: Context, state: State, task: Task, options: DeliveryOptions) -> Package:
    """Checks an integrated task against today's contract. If that fails, it stays integrated."""
    context.require(state, task, "check_again")
    if not branches.trunk_contains(state, task):
        raise ended_refusal(state, task)
    require_nothing_later(context, state, task)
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


def _require_committed(
    context: Context, state: State, task: Task, tip: str, options: DeliveryOptions
) -> None:
    """For a task with no commit that the integration branch lacks. It may have worked there."""
    paths = claimed_by(state, task, branches.uncommitted_work(state, task))
    if not paths or branches.own_changes(state, task, branches.starting_point(state, task), tip):
        return
    package = _package(state, task, tip, _acceptance(context, state, task, tip, skip=True), options)
    text = f"task {task.id} is not delivered: all its work is uncommitted, in {listed(paths)}."
    reason = Reason("nothing_committed", text, details={"paths": paths})
    again = Hint("Commit it, then", context.own_argv("deliver", task.id))
    raise _blocked(refused(reason, again), package | {"status": "blocked"})


def _acceptance(
    context: Context, state: State, task: Task, tip: str, skip: bool
) -> list[CheckResult]:
    if skip:
        return [checks.not_run(each) for each in task.terms.acceptance]
    return checks.run_on_commit(state, tip, task.terms.acceptance, context.progress, task.id)


def _package(
    state: State, task: Task, tip: str, results: list[CheckResult], options: DeliveryOptions
) -> Package:
    """`changed_paths` are the task's own, since work on the integration branch has no fork."""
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


def _record_hand_in(context: Context, draft: Draft, package: Package, work: TaskTip) -> None:
    task = draft.state.task(package["task"])
    action: Action = "deliver" if package["status"] == "delivered" else "deliver_unfinished"
    context.require(draft.state, task, action)  # It may have changed hands while the checks ran.
    record = record_changes.apply(draft, task, action)
    record.setdefault("base", package["base"])
    if work.branch:
        record["branch"] = work.branch
    stacks.keep_up(draft.state, task, record, work.tip)
    _record(context, draft, package)


def _record(context: Context, draft: Draft, package: Package) -> None:
    task = draft.state.task(package["task"])
    record = record_changes.record_of(draft, task)
    earlier = record.get("package")
    if package["note"] and not (earlier and earlier["note"] == package["note"]):
        record_changes.add_note(record, context.name, package["note"])
    record["package"] = package | {"checks": checks.for_the_ledger(package["checks"])}
    record.pop("sent_back", None)
    draft.record("deliver", context.name, task.id, result=package["status"], tip=package["tip"])


def _acceptance_refusal(
    context: Context, state: State, task: Task, results: list[CheckResult]
) -> Refused | None:
    failure = checks.first_failure(results)
    if failure is None:
        return None
    text = paragraphs(
        f"task {task.id} is not delivered: {checks.describe_failure(failure)}",
        checks.FRESH_CHECKOUT,
        _left_out(state, task),
    )
    return refused(
        Reason("acceptance_failed", text),
        Hint(
            "Only committed work counts. Commit a fix, then", context.own_argv("deliver", task.id)
        ),
    )


def _blocked(refusal: Refused, package: Package) -> Refused:
    return refused(refusal.reason.restated("blocked", package=package), *refusal.hints)


def _left_out(state: State, task: Task) -> str:
    uncommitted = branches.uncommitted_work(state, task)
    return f"Uncommitted, and so not part of it: {listed(uncommitted)}" if uncommitted else ""


def _summary(state: State, task: Task, package: Package) -> str:
    what = "a draft of" if package["status"] == "draft" else "the delivery of"
    size = counted(len(package["changed_paths"]), "changed path")
    return paragraphs(
        f"Recorded {what} {task.id} at {package['tip'][:12]}: {size}.",
        *(f"- {each['result'].replace('_', ' ')}: {each['command']}" for each in package["checks"]),
        _left_out(state, task),
    )
