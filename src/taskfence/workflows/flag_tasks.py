"""Tasks whose terms come from the flags of `claim` and not from a contract."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taskfence.core import patterns
from taskfence.core.contracts import TASK_ID_RULE, Terms, is_task_id
from taskfence.core.errors import TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import command
from taskfence.repo.state import State
from taskfence.workflows.context import Context


@dataclass(frozen=True)
class Flags:
    paths: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    stop_conditions: tuple[str, ...] = ()
    experiment: str = ""
    take_over: bool = False

    @property
    def set_terms(self) -> bool:
        return bool(self.paths or self.acceptance or self.stop_conditions or self.experiment)


def task_with_flags(context: Context, state: State, task_id: str, flags: Flags) -> Task:
    """The task as it would be after the claim. A committed contract supersedes flags."""
    if task_id not in state.tasks and flags.set_terms:
        _require_new_id(state, task_id)
        task = Task(task_id, Terms(), committed=False, owner="", state="open", record={})
    else:
        task = state.task(task_id)
    if task.committed:
        return task
    paths = [_pattern(context, text) for text in flags.paths if text.strip()]
    terms = Terms(
        exclusive_paths=_joined(task.terms.exclusive_paths, paths),
        acceptance=_joined(task.terms.acceptance, flags.acceptance),
        stop_conditions=_joined(task.terms.stop_conditions, flags.stop_conditions),
        experiment=flags.experiment.strip() or task.terms.experiment,
    )
    return replace(task, terms=terms)


def complete_claim_command(task: Task) -> str:
    """The claim, with an example for each thing that it lacks."""
    words = ["taskfence", "claim", task.id]
    for flag, values, example in (
        ("--path", task.terms.exclusive_paths, f"src/{task.id}"),
        ("--accept", task.terms.acceptance, "manual: the change is reviewed"),
        ("--stop", task.terms.stop_conditions, "a file outside these paths must change"),
    ):
        words += [word for value in values or [example] for word in (flag, value)]
    if task.terms.experiment:
        words += ["--experiment", task.terms.experiment]
    return command(*words)


def _require_new_id(state: State, task_id: str) -> None:
    if not is_task_id(task_id):
        raise TaskfenceError(f"{task_id!r} cannot be a task's id.", f"An id takes {TASK_ID_RULE}.")
    if task_id.lower() in map(str.lower, state.tasks):
        state.task(task_id)  # It would share a file with that one, where letter case folds.


def _pattern(context: Context, typed: str) -> str:
    """A pattern starts at the root, unless it plainly names something from the current folder."""
    root, here = context.checkout.root, context.here
    first = typed.replace("\\", "/").strip().split("/")[0]
    only_here = os.path.lexists(f"{here}/{first}") and not os.path.lexists(f"{root}/{first}")
    if typed.startswith(root + "/") or (here != root and (first in (".", "..") or only_here)):
        typed = os.path.relpath(os.path.join(here, typed), root) + "/" * typed.endswith("/")
    try:
        return patterns.clean(typed)
    except patterns.PatternError as error:
        raise TaskfenceError(
            f"--path: {error}.", "Patterns look like src/api or 'tests/**/*.py'."
        ) from None


def _joined(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*old, *filter(None, map(str.strip, new))]))
