"""`recover`: may work on a task go on, and from where?"""

import json
from dataclasses import asdict

from taskfence.core import recovery
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import composed, step
from taskfence.repo.ledger.transactions import latest
from taskfence.repo.saved_text import Unreadable, decode
from taskfence.repo.staleness import Staleness
from taskfence.repo.state import State
from taskfence.workflows.context import Context, Outcome, paragraphs
from taskfence.workflows.handoff.agreement import describe_conflict, faults_of_unmet, gather_facts
from taskfence.workflows.handoff.left_behind import LeftBehind, left_behind
from taskfence.workflows.tasks.claim import take_over_step


def recover(context: Context, task_id: str, history_file: str) -> Outcome:
    history = _read_history(history_file) if history_file else {}
    state = _freshest_state(context)
    task = state.task(task_id)
    facts = gather_facts(state, task, history)
    verdict, left = recovery.assess(facts), left_behind(state, task)
    data = asdict(verdict) | {
        "task_state": task.state,
        "owner": task.owner or None,
        "left": asdict(left),
    }
    if verdict.state == "ready":
        headline = f"The records agree on task {task.id}."
        text = paragraphs(headline, *left.lines(), _way_on(context, state, task, left))
        return Outcome(verdict.state, text, data)
    faults = (
        faults_of_unmet(state, facts)
        if verdict.missing
        else [describe_conflict(state, task, facts)]
    )
    headline = f"work on {task.id} may not go on ({verdict.phase})."
    text = paragraphs(headline, *left.lines(), *faults)
    raise Refused(text, verdict.phase, status=verdict.state, **data)


def _freshest_state(context: Context) -> State:
    state = State(context.checkout).sound()
    try:
        return latest(context.checkout) if state.project.remote else state
    except TaskfenceError as error:
        cause = error.cause.partition("\n")[0].rstrip(":")
        context.progress(f"Using this clone's copy of the ledger, because {cause}")
        return state


def _way_on(context: Context, state: State, task: Task, left: LeftBehind) -> str:
    if task.ended:
        return step(
            "It is integrated, so nothing is left to do. For other work",
            context.own_command("brief"),
        )
    if context.actor.owns(task.owner):
        # A new worktree would shut the owner out of the edits that are in this checkout.
        if left.uncommitted and not left.worktree:
            return step("It is yours; go on here. For its terms", context.own_command("brief"))
        return step("It is yours. To go on", context.own_command("start", task.id))
    if not task.holds or task.record.get("offered_to") == context.name:
        return step("To take it", context.own_command("claim", task.id))
    staleness = Staleness(state)
    if not staleness.is_stale(task):
        return f"{task.owner} holds it, and it is {task.state}."
    silent = f"{task.owner} holds it and has gone silent."
    if context.actor.is_integrator or staleness.is_abandoned(task):
        return paragraphs(silent, take_over_step(context, task))
    return f"{silent} The claim may be alive on another machine: ask {state.project.integrator}."


def _read_history(path: str) -> dict[str, str]:
    shape = 'It is one JSON object, such as {"task-id": "complete"}.'
    try:
        with open(path, "rb") as file:
            history = json.loads(decode(file.read()))
    except OSError as error:
        raise TaskfenceError(f"cannot read {path}: {error.strerror}.", shape) from None
    except (Unreadable, ValueError, RecursionError) as error:
        raise TaskfenceError(f"{path} is not JSON: {error}", shape) from None
    if not isinstance(history, dict) or not all(isinstance(each, str) for each in history.values()):
        raise TaskfenceError(f"{path} is not a history.", shape)
    return {composed(task.strip()): value.strip().lower() for task, value in history.items()}
