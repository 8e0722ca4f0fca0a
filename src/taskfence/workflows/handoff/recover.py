"""`recover`: do the ledger, `done/` and the files agree that work on a task may go on?"""

import json
from dataclasses import asdict, dataclass

from taskfence.core import layout, recovery
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.records import Note
from taskfence.core.recovery import COMPLETE
from taskfence.core.shapes import path_key
from taskfence.core.tasks import Task
from taskfence.core.text import command, composed, listed, printable, step
from taskfence.repo import branches, working_tree
from taskfence.repo.ledger.transactions import latest
from taskfence.repo.saved_text import Unreadable, decode
from taskfence.repo.staleness import Staleness
from taskfence.repo.state import State
from taskfence.repo.worktree_contents import own_tips, unmerged_work
from taskfence.workflows.context import Context, Outcome, paragraphs
from taskfence.workflows.worktree.repair import last_known_path

_UNFINISHED = "unfinished"


@dataclass(frozen=True)
class _LeftBehind:
    """What the last owner left."""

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


def recover(context: Context, task_id: str, history_file: str) -> Outcome:
    history = _read_history(history_file) if history_file else {}
    state = _freshest_state(context)
    task = state.task(task_id)
    facts = _facts(state, task, history)
    verdict, left = recovery.assess(facts), _left_behind(state, task)
    data = asdict(verdict) | {
        "task_state": task.state,
        "owner": task.owner or None,
        "left": asdict(left),
    }
    if verdict.state == "ready":
        headline = f"The records agree on task {task.id}."
        text = paragraphs(headline, *left.lines(), _way_on(context, state, task, left))
        return Outcome(verdict.state, text, data)
    faults = _faults_of_unmet(state, facts) if verdict.missing else [_conflict(state, task, facts)]
    headline = f"work on {task.id} may not go on ({verdict.phase})."
    text = paragraphs(headline, *left.lines(), *faults)
    raise Refused(text, verdict.phase, status=verdict.state, **data)


def unmet_prerequisites(state: State, task: Task) -> list[str]:
    return recovery.unmet(_facts(state, task, {})) if task.terms.depends_on else []


def require_prerequisites(state: State, task: Task) -> None:
    if unmet := unmet_prerequisites(state, task):
        faults = _faults_of_unmet(state, _facts(state, task, {}))
        raise Refused(
            paragraphs(f"task {task.id} depends on work that is not there yet.", *faults),
            "missing_prerequisite",
            status="blocked",
            route=None,
            isolated_paths=[],
            missing=unmet,
        )


def take_over_step(task: Task) -> str:
    take_over = command("taskfence", "claim", task.id, "--take-over")
    return step("To take it over, with its worktree and work", take_over)


def _freshest_state(context: Context) -> State:
    state = State(context.checkout).sound()
    try:
        return latest(context.checkout) if state.project.remote else state
    except TaskfenceError as error:
        cause = error.cause.partition("\n")[0].rstrip(":")
        context.progress(f"Using this clone's copy of the ledger, because {cause}")
        return state


def _facts(state: State, task: Task, history: dict[str, str]) -> recovery.Facts:
    # Only an integrated task can name a prerequisite whose contract has since been deleted.
    prerequisites = [state.tasks[name] for name in task.terms.depends_on if name in state.tasks]
    records = {each.id: _records(state, each) for each in (*prerequisites, task)}
    return recovery.Facts(
        next_phase=task.record.get("superseded_by", task.id),
        current_state={name: ledger for name, (ledger, _) in records.items()},
        progress={name: progress for name, (_, progress) in records.items()},
        artifacts={
            each.id: recovery.Artifact(not _missing_outputs(state, each)) for each in prerequisites
        },
        history_summary=history,
        task=task.id,
        prerequisites=[each.id for each in prerequisites],
    )


def _records(state: State, task: Task) -> tuple[str, str]:
    """What the ledger says of the task, and what the integration branch says."""
    if task.record.get("state") == "integrated":
        return COMPLETE, COMPLETE if branches.trunk_contains(state, task) else _UNFINISHED
    if not branches.is_in_done(state, task):
        return _UNFINISHED, _UNFINISHED
    # Where the ledger never knew the task, or its branch was merged, `done/` speaks for both.
    if not task.record or branches.trunk_contains(state, task):
        return COMPLETE, COMPLETE
    return _UNFINISHED, COMPLETE


def _missing_outputs(state: State, task: Task) -> list[str]:
    return [output for output in task.terms.outputs if not state.trunk_has(output)]


def _faults_of_unmet(state: State, facts: recovery.Facts) -> list[str]:
    faults = []
    for name in recovery.unmet(facts):
        task = state.tasks[name]
        if facts.current_state[name] != facts.progress[name] or task.state == "superseded":
            faults.append(_conflict(state, task, facts))
        elif facts.progress[name] != COMPLETE:
            faults.append(_unfinished(state, task, facts))
        else:
            faults.append(_outputs_gone(state, task))
    return faults


def _unfinished(state: State, task: Task, facts: recovery.Facts) -> str:
    who, verb = {
        "open": ("Somebody", "claim"),
        "claimed": (task.owner, "deliver"),
        "delivered": (state.project.integrator, "integrate"),
    }[task.state]
    doubt = ", whatever the history says" if facts.history_summary.get(task.id) == COMPLETE else ""
    fault = f"The ledger has {task.id} as {task.state}, and it is not in {layout.DONE_FOLDER}/"
    return step(f"{fault}{doubt}. {who} must {verb} it", command("taskfence", verb, task.id))


def _outputs_gone(state: State, task: Task) -> str:
    missing, branch = _missing_outputs(state, task), state.sources.branch
    return step(
        f"{task.id} is integrated, but {branch} lacks its output {listed(missing)}. Restore that, "
        f"or correct `outputs` in {layout.done_file(task.id)}. To see where it went",
        command("git", "-C", state.checkout.root, "log", "--oneline", state.trunk, "--", *missing),
    )


def _conflict(state: State, task: Task, facts: recovery.Facts) -> str:
    branch, done = state.sources.branch, layout.done_file(task.id)
    reopen = command("taskfence", "release", task.id)
    if winner := task.record.get("superseded_by"):
        fault = f"The ledger has {task.id} as superseded by {winner}."
        return step(f"{fault} The integrator can open it again", reopen)
    if facts.current_state[task.id] == facts.progress[task.id]:
        return step(
            f"The history calls {task.id} complete, but the ledger has it as {task.state} and "
            f"{done} does not exist. Trust the records, and correct the history",
            command("taskfence", "recover", task.id),
        )
    if facts.current_state[task.id] == COMPLETE:
        in_done = branches.is_in_done(state, task)
        lacks = "its changes" if in_done else f"its changes, or {done}"
        return step(
            f"The ledger has {task.id} as integrated, but {branch} lacks {lacks}: it was "
            "reverted. Revert that revert, or the integrator opens the task again",
            *(_move_contract_back(state, task) if in_done else []),
            reopen,
        )
    return step(
        f"{done} calls {task.id} complete, but the ledger does not, and {branch} lacks its "
        "commits. Merge them, or the integrator moves the contract back",
        *_move_contract_back(state, task),
    )


def _move_contract_back(state: State, task: Task) -> list[str]:
    git = ("git", "-C", state.checkout.main_root)
    ends = (layout.done_file(task.id), layout.task_file(task.id))
    return [
        command("mkdir", "-p", f"{state.checkout.main_root}/{layout.TASKS_FOLDER}"),
        command(*git, "mv", *ends),
        command(*git, "commit", "-m", f"Open task {task.id} again", *ends),
    ]


def _left_behind(state: State, task: Task) -> _LeftBehind:
    worktree = state.worktree_of(task)
    tips = [branches.tip_of(state, task), *(own_tips(worktree.git) if worktree else [])]
    return _LeftBehind(
        worktree=worktree.root if worktree else None,
        lost_worktree=None if worktree else last_known_path(state, task) or None,
        paused=(worktree and working_tree.operation_in_progress(worktree)) or None,
        uncommitted=_uncommitted(state, task),
        unmerged_commits=unmerged_work(state.git, state.trunk, tips) if state.trunk else [],
        notes=task.record.get("notes", []),
    )


def _uncommitted(state: State, task: Task) -> list[str]:
    if worktree := state.worktree_of(task):
        return list(working_tree.dirty_paths(worktree.git))
    # It was worked on in this checkout, if at all.
    patterns = [state.tree.compile(text) for text in task.terms.exclusive_paths]
    return [
        path
        for path in working_tree.dirty_paths(state.git)
        if any(each.matches(path_key(path, state.sources.fold_case)) for each in patterns)
    ]


def _way_on(context: Context, state: State, task: Task, left: _LeftBehind) -> str:
    if task.ended:
        return step("It is integrated, so nothing is left to do. For other work", "taskfence brief")
    if context.actor.owns(task.owner):
        # A new worktree would shut the owner out of the edits that are in this checkout.
        if left.uncommitted and not left.worktree:
            return step("It is yours; go on here. For its terms", "taskfence brief")
        return step("It is yours. To go on", command("taskfence", "start", task.id))
    if not task.holds or task.record.get("offered_to") == context.name:
        return step("To take it", command("taskfence", "claim", task.id))
    staleness = Staleness(state)
    if not staleness.is_stale(task):
        return f"{task.owner} holds it, and it is {task.state}."
    silent = f"{task.owner} holds it and has gone silent."
    if context.actor.is_integrator or staleness.is_abandoned(task):
        return paragraphs(silent, take_over_step(task))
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
