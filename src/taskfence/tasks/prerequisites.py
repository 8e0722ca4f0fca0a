"""Whether the ledger, `done/` and the files agree on a task, and how to repair them if not."""

from collections.abc import Iterator

from taskfence.core import layout
from taskfence.core.gates import recovery
from taskfence.core.gates.recovery import COMPLETE
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.deliveries import PrerequisitesUnmet
from taskfence.core.tasks import Task, stack_below
from taskfence.core.text import listed
from taskfence.errors import refused
from taskfence.store.state import State
from taskfence.tasks import branches

_UNFINISHED = "unfinished"


def require_prerequisites(state: State, task: Task) -> None:
    if unmet := unmet_prerequisites(state, task):
        repairs = repairs_of_unmet(state, gather_facts(state, task, {}))
        raise refused(PrerequisitesUnmet(task.id, unmet), *repairs, _stack_it(state, task, unmet))


def unmet_prerequisites(state: State, task: Task) -> list[str]:
    return recovery.unmet(gather_facts(state, task, {})) if task.terms.depends_on else []


def gather_facts(state: State, task: Task, history: dict[str, str]) -> recovery.Facts:
    # Only an integrated task can name a prerequisite whose contract has since been deleted.
    named = [state.tasks[name] for name in task.terms.depends_on if name in state.tasks]
    # The work that a task is stacked on is in its branch already, so it need not wait for that.
    in_its_branch = {each.id for each in stack_below(state.tasks, task) if not each.ended}
    prerequisites = [each for each in named if each.id not in in_its_branch]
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


def repairs_of_unmet(state: State, facts: recovery.Facts) -> Iterator[Hint]:
    for name in recovery.unmet(facts):
        task = state.tasks[name]
        if facts.current_state[name] != facts.progress[name] or task.state == "superseded":
            yield repair_of_conflict(state, task, facts)
        elif facts.progress[name] != COMPLETE:
            yield _unfinished(state, task, facts)
        else:
            yield _outputs_gone(state, task)


def repair_of_conflict(state: State, task: Task, facts: recovery.Facts) -> Hint:
    branch, done = state.sources.branch, layout.done_file(task.id)
    reopen = taskfence("release", task.id)
    if winner := task.record.get("superseded_by"):
        fault = f"The ledger has {task.id} as superseded by {winner}."
        return Hint(f"{fault} The integrator can open it again", reopen)
    if facts.current_state[task.id] == facts.progress[task.id]:
        return Hint(
            f"The history calls {task.id} complete, but the ledger has it as {task.state} and "
            f"{done} does not exist. Trust the records, and correct the history",
            taskfence("recover", task.id),
        )
    if facts.current_state[task.id] == COMPLETE:
        lacks = "its changes" if task.in_done else f"its changes, or {done}"
        return Hint(
            f"The ledger has {task.id} as integrated, but {branch} lacks {lacks}: it was "
            "reverted. Revert that revert, or the integrator opens the task again",
            *(_move_contract_back(state, task) if task.in_done else []),
            reopen,
        )
    return Hint(
        f"{done} calls {task.id} complete, but the ledger does not, and {branch} lacks its "
        "commits. Merge them, or the integrator moves the contract back",
        *_move_contract_back(state, task),
    )


def _stack_it(state: State, task: Task, unmet: list[str]) -> Hint | None:
    below = state.tasks[unmet[0]]
    tip = branches.tip_of(state, below) if len(unmet) == 1 and below.holds else ""
    if not tip or branches.is_merged(state, below, tip):
        return None
    start = taskfence("start", task.id, "--from", below.branch)
    return Hint(f"Or begin now, on top of what {below.id} has committed", start)


def _records(state: State, task: Task) -> tuple[str, str]:
    """What the ledger says of the task, and what the integration branch says."""
    if task.record.get("state") == "integrated":
        return COMPLETE, COMPLETE if branches.trunk_contains(state, task) else _UNFINISHED
    if not task.in_done:
        return _UNFINISHED, _UNFINISHED
    # `done/` alone is enough if the ledger never knew the task, or its branch was merged.
    if not task.record or branches.trunk_contains(state, task):
        return COMPLETE, COMPLETE
    return _UNFINISHED, COMPLETE


def _missing_outputs(state: State, task: Task) -> list[str]:
    return [output for output in task.terms.outputs if not state.trunk_has(output)]


def _unfinished(state: State, task: Task, facts: recovery.Facts) -> Hint:
    who, verb = {
        "open": ("Somebody", "claim"),
        "claimed": (task.owner, "deliver"),
        "delivered": (state.project.integrator, "integrate"),
    }[task.state]
    if task.holds and branches.was_merged_by_hand(state, task):
        who, verb = f"Its work is merged, so {task.owner} or {state.project.integrator}", "close"
    doubt = ", whatever the history says" if facts.history_summary.get(task.id) == COMPLETE else ""
    fault = f"The ledger has {task.id} as {task.state}, and it is not in {layout.DONE_FOLDER}/"
    return Hint(f"{fault}{doubt}. {who} must {verb} it", taskfence(verb, task.id))


def _outputs_gone(state: State, task: Task) -> Hint:
    missing, branch = _missing_outputs(state, task), state.sources.branch
    return Hint(
        f"{task.id} is integrated, but {branch} lacks its output {listed(missing)}. Restore that, "
        f"or correct `outputs` in {layout.done_file(task.id)}. To see where it went",
        ("git", "-C", state.checkout.root, "log", "--oneline", state.trunk, "--", *missing),
    )


def _move_contract_back(state: State, task: Task) -> list[tuple[str, ...]]:
    done, live = layout.done_file(task.id), layout.task_file(task.id)
    return branches.move_on_trunk(state, done, live, f"Open task {task.id} again")
