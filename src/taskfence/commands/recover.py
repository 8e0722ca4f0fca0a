"""`recover`: may work on a task go on, and from where?"""

import json
from dataclasses import asdict

from taskfence.core.gates import recovery
from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.core.records import Note
from taskfence.core.tasks import Task
from taskfence.core.text import composed, listed, paragraphs, printable
from taskfence.core.value import Value
from taskfence.errors import TaskfenceError, refused
from taskfence.git import working_tree
from taskfence.git.worktree_contents import own_tips
from taskfence.messages.outcome import Outcome
from taskfence.store.contracts.saved_text import decode
from taskfence.store.staleness import Staleness
from taskfence.store.state import State
from taskfence.store.transactions import latest
from taskfence.tasks import branches
from taskfence.tasks.branches import unmerged_work
from taskfence.tasks.claims import take_over_hint
from taskfence.tasks.context import Context
from taskfence.tasks.prerequisites import gather_facts, repair_of_conflict, repairs_of_unmet
from taskfence.tasks.task_worktrees import last_known_path


class LeftBehind(Value):
    """What a task's last owner left."""

    worktree: str | None
    lost_worktree: str | None
    paused: str | None
    uncommitted: list[str]
    unmerged_commits: list[str]
    notes: list[Note]

    def describe(self) -> str:
        facts = {
            "Worktree": self.worktree,
            "Worktree moved or deleted by hand": self.lost_worktree,
            "Paused": self.paused,
            "Uncommitted": listed(self.uncommitted, 20),
            "Unmerged commits": listed(self.unmerged_commits, 10),
        }
        return paragraphs(
            *(f"{label}: {value}" for label, value in facts.items() if value),
            *(printable(f"Note from {note['by']}: {note['text']}") for note in self.notes),
        )


def recover(context: Context, task_id: str, history_file: str) -> Outcome:
    history = _read_history(history_file) if history_file else {}
    state = _freshest_state(context)
    task = state.task(task_id)
    facts = gather_facts(state, task, history)
    verdict, left = recovery.assess(facts), _left_behind(state, task)
    data = asdict(verdict) | {
        "task_state": task.state,
        "owner": task.owner or None,
        "left": left.fields(),
    }
    if verdict.state != "ready":
        repairs = list(repairs_of_unmet(state, facts)) if verdict.missing else []
        text = paragraphs(f"work on {task.id} may not go on ({verdict.phase}).", left.describe())
        reason = Reason(verdict.phase, text, verdict.state, data)
        raise refused(reason, *repairs or [repair_of_conflict(state, task, facts)])
    remark, hints = _way_on(context, state, task, left)
    text = paragraphs(f"The records agree on task {task.id}.", left.describe(), remark)
    return Outcome(verdict.state, text, data, hints)


def _read_history(path: str) -> dict[str, str]:
    shape = 'It is one JSON object, such as {"task-id": "complete"}.'
    try:
        with open(path, "rb") as file:
            history = json.loads(decode(file.read()))
    except OSError as error:
        raise TaskfenceError(f"cannot read {path}: {error.strerror}.", shape) from None
    except (ValueError, RecursionError) as error:
        raise TaskfenceError(f"{path} is not JSON: {error}", shape) from None
    if not isinstance(history, dict) or not all(isinstance(each, str) for each in history.values()):
        raise TaskfenceError(f"{path} is not a history.", shape)
    return {composed(task.strip()): value.strip().lower() for task, value in history.items()}


def _freshest_state(context: Context) -> State:
    state = State(context.checkout).sound()
    try:
        return latest(context.checkout) if state.project.remote else state
    except TaskfenceError as error:
        cause = error.cause.partition("\n")[0].rstrip(":")
        context.progress(f"Using this clone's copy of the ledger, because {cause}")
        return state


def _left_behind(state: State, task: Task) -> LeftBehind:
    worktree = state.worktree_of(task)
    tips = [branches.tip_of(state, task), *(own_tips(worktree.git) if worktree else [])]
    return LeftBehind(
        worktree=worktree.root if worktree else None,
        lost_worktree=None if worktree else last_known_path(state, task) or None,
        paused=(worktree and working_tree.operation_in_progress(worktree)) or None,
        uncommitted=branches.uncommitted_work(state, task),
        unmerged_commits=unmerged_work(state, task, tips) if state.trunk else [],
        notes=task.record.get("notes", []),
    )


def _way_on(context: Context, state: State, task: Task, left: LeftBehind) -> tuple[str, list[Hint]]:
    """Where the task stands for the asker, and what they can do next."""
    brief = context.own_argv("brief")
    if task.ended:
        return "It is integrated, so nothing is left to do.", [Hint("For other work", brief)]
    if context.actor.owns(task.owner):
        # A new worktree would shut the owner out of the edits that are in this checkout.
        if left.uncommitted and not left.worktree:
            return "It is yours; go on here.", [Hint("For its terms", brief)]
        return "It is yours.", [Hint("To go on", context.own_argv("start", task.id))]
    if not task.holds or task.record.get("offered_to") == context.name:
        return "", [Hint("To take it", context.own_argv("claim", task.id))]
    staleness = Staleness(state)
    if not staleness.is_stale(task):
        return f"{task.owner} holds it, and it is {task.state}.", []
    silent = f"{task.owner} holds it and has gone silent."
    if staleness.may_take_over(task, context.asker):
        return silent, [take_over_hint(context, task)]
    integrator = state.project.integrator
    return f"{silent} The claim may be alive on another machine: ask {integrator}.", []
