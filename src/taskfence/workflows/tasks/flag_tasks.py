"""Tasks whose terms come from the flags of `claim` and not from a contract."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from taskfence.core import patterns
from taskfence.core.contracts import TASK_ID_RULE, Terms, is_task_id
from taskfence.core.errors import TaskfenceError
from taskfence.core.layout import is_inside
from taskfence.core.tasks import Task
from taskfence.core.text import step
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
        _require_new_id(context, state, task_id)
        task = Task(task_id, Terms(), committed=False, owner="", state="open", record={})
    else:
        task = state.task(task_id)
    if task.committed:
        return task
    paths = [_pattern(context, text) for text in flags.paths if text.strip()]
    # Flags add to a task that is held. For one that was given up, they say what it is now.
    combine = _joined if task.holds else _replaced
    terms = Terms(
        exclusive_paths=combine(task.terms.exclusive_paths, paths),
        acceptance=combine(task.terms.acceptance, flags.acceptance),
        stop_conditions=combine(task.terms.stop_conditions, flags.stop_conditions),
        experiment=flags.experiment.strip() or task.terms.experiment,
    )
    return replace(task, terms=terms)


def complete_claim_command(context: Context, task: Task) -> str:
    """The claim, with an example for each thing that it lacks."""
    words = ["claim", task.id]
    for flag, values, example in (
        ("--path", task.terms.exclusive_paths, f"src/{task.id}"),
        ("--accept", task.terms.acceptance, "manual: the change is reviewed"),
        ("--stop", task.terms.stop_conditions, "a file outside these paths must change"),
    ):
        words += [word for value in values or [example] for word in (flag, value)]
    if task.terms.experiment:
        words += ["--experiment", task.terms.experiment]
    return context.own_command(*words)


def _require_new_id(context: Context, state: State, task_id: str) -> None:
    if not is_task_id(task_id):
        raise TaskfenceError(f"{task_id!r} cannot be a task's id.", f"An id takes {TASK_ID_RULE}.")
    # Where letter case folds, the two would share a branch and a folder.
    if twin := next((known for known in state.tasks if known.lower() == task_id.lower()), None):
        raise TaskfenceError(
            f"{task_id} differs from task {twin} only in letter case.",
            step("Choose another id, or take that task", context.own_command("claim", twin)),
        )


def _pattern(context: Context, typed: str) -> str:
    if _is_path_on_disk(context, typed):
        from_root = os.path.relpath(_real(context.here, typed), context.checkout.root)
        typed = f"{from_root}/" if typed.endswith("/") else from_root
    try:
        return patterns.clean(typed)
    except patterns.PatternError as error:
        hint = "Patterns look like src/api or 'tests/**/*.py'."
        raise TaskfenceError(f"--path: {error}.", hint) from None


def _is_path_on_disk(context: Context, typed: str) -> bool:
    """A pattern starts at the root, unless it plainly names something from the current folder."""
    root, here = context.checkout.root, context.here
    if os.path.isabs(typed):
        return is_inside(_real(here, typed), root)
    first = typed.replace("\\", "/").strip().partition("/")[0]
    only_here = os.path.lexists(f"{here}/{first}") and not os.path.lexists(f"{root}/{first}")
    return here != root and (first in (".", "..") or only_here)


def _real(here: str, typed: str) -> str:
    """The folders above are resolved. A symlink that is itself claimed stays what it is."""
    folder, name = os.path.split(os.path.normpath(os.path.join(here, typed)))
    return os.path.join(os.path.realpath(folder), name)


def _replaced(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    return _joined((), new) or old


def _joined(old: tuple[str, ...], new: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*old, *filter(None, map(str.strip, new))]))
