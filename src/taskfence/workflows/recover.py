"""`recover`: do the ledger, `done/` and the files agree that work on a task may go on?"""

import json
from dataclasses import asdict

from taskfence.core import layout, recovery
from taskfence.core.errors import Refused, TaskfenceError
from taskfence.core.recovery import COMPLETE
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import branches, working_tree
from taskfence.repo.saved_text import Unreadable, decode
from taskfence.repo.staleness import Staleness
from taskfence.repo.state import State
from taskfence.workflows.context import Context, Outcome, paragraphs

_UNFINISHED = "unfinished"


def recover(context: Context, task_id: str, history_file: str) -> Outcome:
    history = _read_history(history_file) if history_file else {}
    state = State(context.checkout).sound()
    task = state.task(task_id)
    facts = _facts(state, task, history)
    verdict = recovery.assess(facts)
    left, left_lines = _left_behind(state, task)
    data = asdict(verdict) | {"task_state": task.state, "owner": task.owner or None, "left": left}
    if verdict.state == "ready":
        return Outcome(
            verdict.state,
            paragraphs(
                f"The records agree on task {task.id}.", *left_lines, _way_on(context, state, task)
            ),
            data,
        )
    faults = (
        _prerequisite_faults(state, facts) if verdict.missing else [_conflict(state, task, facts)]
    )
    text = paragraphs(f"work on {task.id} may not go on ({verdict.phase}).", *left_lines, *faults)
    raise Refused(text, verdict.phase, status=verdict.state, **data)


def unmet_prerequisites(state: State, task: Task) -> list[str]:
    return recovery.unmet(_facts(state, task, {})) if task.terms.depends_on else []


def require_prerequisites(state: State, task: Task) -> None:
    if unmet := unmet_prerequisites(state, task):
        faults = _prerequisite_faults(state, _facts(state, task, {}))
        message = paragraphs(f"task {task.id} depends on work that is not there yet.", *faults)
        raise Refused(
            message,
            "missing_prerequisite",
            status="blocked",
            route=None,
            isolated_paths=[],
            missing=unmet,
        )


def _facts(state: State, task: Task, history: dict[str, str]) -> recovery.Facts:
    prerequisites = [state.tasks[name] for name in task.terms.depends_on]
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
        prerequisites=task.terms.depends_on,
    )


def _records(state: State, task: Task) -> tuple[str, str]:
    """What the ledger says of the task, and what the integration branch says."""
    contained = branches.trunk_contains(state, task)
    if task.record.get("state") == "integrated":
        return COMPLETE, COMPLETE if contained else _UNFINISHED
    if not branches.is_in_done(state, task):
        return _UNFINISHED, _UNFINISHED
    # Where the ledger never knew the task, or its branch was merged, `done/` speaks for both.
    return COMPLETE if contained or not task.record else _UNFINISHED, COMPLETE


def _missing_outputs(state: State, task: Task) -> list[str]:
    return [output for output in task.terms.outputs if not state.trunk_has(output)]


def _prerequisite_faults(state: State, facts: recovery.Facts) -> list[str]:
    faults = []
    for task in (state.tasks[name] for name in recovery.unmet(facts)):
        if facts.current_state[task.id] != facts.progress[task.id] or task.state == "superseded":
            faults.append(_conflict(state, task, facts))
        elif facts.progress[task.id] != COMPLETE:
            verb = {"open": "claim", "claimed": "deliver"}.get(task.state, "integrate")
            doubt = (
                ", whatever the history says"
                if facts.history_summary.get(task.id) == COMPLETE
                else ""
            )
            fault = (
                f"The ledger has {task.id} as {task.state}, and it is not in "
                f"{layout.DONE_FOLDER}/{doubt}. Its next step"
            )
            faults.append(step(fault, command("taskfence", verb, task.id)))
        else:
            missing = _missing_outputs(state, task)
            fault = (
                f"{task.id} is integrated, but {state.sources.branch} lacks its output "
                f"{listed(missing)}. Restore that, or correct `outputs` in "
                f"{layout.done_file(task.id)}. To see where it went"
            )
            faults.append(
                step(
                    fault, command("git", "log", "--oneline", state.sources.branch, "--", *missing)
                )
            )
    return faults


def _conflict(state: State, task: Task, facts: recovery.Facts) -> str:
    branch, done = state.sources.branch, layout.done_file(task.id)
    reopen = command("taskfence", "release", task.id)
    if winner := task.record.get("superseded_by"):
        return step(
            f"The ledger has {task.id} as superseded by {winner}. The integrator can open it again",
            reopen,
        )
    move_back = command("git", "mv", done, layout.task_file(task.id))
    if facts.current_state[task.id] == facts.progress[task.id]:
        fault = (
            f"The history calls {task.id} complete, but the ledger has it as {task.state} and "
            f"{done} does not exist. Trust the records, and correct the history"
        )
        return step(fault, command("taskfence", "recover", task.id))
    if facts.current_state[task.id] == COMPLETE:
        in_done = branches.is_in_done(state, task)
        lacks = "its changes" if in_done or task.record["integration"]["how"] == "close" else done
        fault = (
            f"The ledger has {task.id} as integrated, but {branch} lacks {lacks}: it was "
            "reverted. Revert that revert, or the integrator opens the task again"
        )
        return step(
            fault,
            *([f'{move_back} && git commit -m "Open a task again"'] if in_done else []),
            reopen,
        )
    fault = (
        f"{done} calls {task.id} complete, but the ledger does not, and {branch} lacks its "
        "commits. Merge them, or the integrator moves the contract back and commits"
    )
    return step(fault, move_back)


def _left_behind(state: State, task: Task) -> tuple[dict[str, object], list[str]]:
    worktree = state.worktree_of(task)
    if worktree:
        dirty = list(working_tree.dirty_paths(worktree.git))
    else:  # It was worked on in this checkout, if at all.
        dirty = [
            path
            for path in working_tree.dirty_paths(state.git)
            if any(holding.task == task.id for holding, _ in state.board.claims_on(path))
        ]
    commits = (
        branches.unmerged_commits(state.git, state.trunk, branches.tip_of(state, task))
        if state.trunk
        else []
    )
    notes = task.record.get("notes", [])
    lines = [
        f"Worktree: {worktree.root}" if worktree else "",
        f"Uncommitted: {listed(dirty, 20)}" if dirty else "",
        f"Unmerged, on {task.branch}: {listed(commits, 10)}" if commits else "",
        *(f"Note from {note['by']}: {note['text']}" for note in notes),
    ]
    return {
        "worktree": worktree.root if worktree else None,
        "uncommitted": dirty,
        "unmerged_commits": commits,
        "notes": notes,
    }, lines


def _way_on(context: Context, state: State, task: Task) -> str:
    if task.ended:
        return step("It is integrated, so nothing is left to do. For other work", "taskfence brief")
    if context.actor.owns(task.owner):
        return step("It is yours. To go on", command("taskfence", "start", task.id))
    if not task.holds or task.record.get("offered_to") == context.name:
        return step("To take it", command("taskfence", "claim", task.id))
    if Staleness(state).is_stale(task):
        return step(
            f"{task.owner} holds it and has gone silent. To take it over",
            command("taskfence", "claim", task.id, "--take-over"),
        )
    return f"{task.owner} holds it, and the claim is live."


def _read_history(path: str) -> dict[str, str]:
    shape = 'It is one JSON object, such as {"task-id": "complete"}.'
    try:
        with open(path, "rb") as file:
            history = json.loads(decode(file.read()))
    except OSError as error:
        raise TaskfenceError(f"cannot read {path}: {error.strerror}.", shape) from None
    except (Unreadable, ValueError, RecursionError) as error:
        raise TaskfenceError(f"{path} is not JSON: {error}", shape) from None
    if not isinstance(history, dict) or not all(
        isinstance(value, str) for value in history.values()
    ):
        raise TaskfenceError(f"{path} is not a history.", shape)
    return {task.strip(): value.strip().lower() for task, value in history.items()}
