"""`recover`: may work on a task go on, and from where?"""

import json
from dataclasses import asdict, dataclass

from taskfence.core.gates import recovery
from taskfence.core.records import Note
from taskfence.core.tasks import Task
from taskfence.core.text import composed, listed, paragraphs, printable, step
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import working_tree
from taskfence.git.worktree_contents import own_tips, unmerged_work
from taskfence.messages.outcome import Outcome
from taskfence.store.contracts.saved_text import Unreadable, decode
from taskfence.store.ledger.transactions import latest
from taskfence.store.state import State
from taskfence.tasks import branches
from taskfence.tasks.claims import take_over_step
from taskfence.tasks.context import Context
from taskfence.tasks.prerequisites import describe_conflict, faults_of_unmet, gather_facts
from taskfence.tasks.staleness import Staleness
from taskfence.tasks.task_worktrees import last_known_path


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


def _way_on(context: Context, state: State, task: Task, left: "LeftBehind") -> str:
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


@dataclass(frozen=True)
class LeftBehind:
    worktree: str | None
    lost_worktree: str | None
    paused: str | None
    uncommitted: list[str]
    unmerged_commits: list[str]
    notes: list[Note]

    def lines(self) -> list[str]:
        facts = {
            "Worktree": self.worktree,
            "Worktree moved or deleted by hand": self.lost_worktree,
            "Paused": self.paused,
            "Uncommitted": listed(self.uncommitted, 20),
            "Unmerged commits": listed(self.unmerged_commits, 10),
        }
        return [
            *(f"{label}: {value}" for label, value in facts.items() if value),
            *(printable(f"Note from {note['by']}: {note['text']}") for note in self.notes),
        ]


def left_behind(state: State, task: Task) -> LeftBehind:
    worktree = state.worktree_of(task)
    tips = [branches.tip_of(state, task), *(own_tips(worktree.git) if worktree else [])]
    return LeftBehind(
        worktree=worktree.root if worktree else None,
        lost_worktree=None if worktree else last_known_path(state, task) or None,
        paused=(worktree and working_tree.operation_in_progress(worktree)) or None,
        uncommitted=branches.uncommitted_work(state, task),
        unmerged_commits=unmerged_work(state.git, state.trunk, tips) if state.trunk else [],
        notes=task.record.get("notes", []),
    )
