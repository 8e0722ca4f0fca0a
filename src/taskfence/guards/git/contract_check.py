"""Keeping a contract that cannot work from coming into force."""

import os
from collections.abc import Collection

from taskfence.core import layout
from taskfence.core.gates.isolation import Candidate
from taskfence.core.hints import Hint
from taskfence.core.ownership import Violation
from taskfence.core.reasons.tasks import why_not_claimable
from taskfence.errors import TaskfenceError
from taskfence.guards.git.changes import TreeChange
from taskfence.store.contracts.reader import ContractFile, files_in_git, files_on_disk, kind_of
from taskfence.store.state import State

_CONTRACT_LIKE = (".toml", ".toml.txt", ".yaml", ".yml")


def judge_contracts(
    state: State, change: TreeChange, paths: Collection[str], on_disk: Collection[str] = ()
) -> list[Violation]:
    """Raises if the change breaks a contract. Paths that are `on_disk` are read there."""
    _refuse_strays(change, paths)
    if not (changed := set(filter(kind_of, paths))):
        return []
    files = {path: file for path, file in state.files.items() if path not in changed}
    files |= _files_after(change, changed.difference(on_disk))
    root = state.checkout.root
    files |= files_on_disk(root, (path for path in on_disk if os.path.exists(f"{root}/{path}")))
    after = State(state.checkout, state.sources, files)
    for path, problem in after.contracts.problems.items():
        if path in changed or path not in state.contracts.problems:
            raise TaskfenceError(problem, "Correct the file, stage it, and commit again.")
    return _unclaimable(after, changed)


def _refuse_strays(change: TreeChange, paths: Collection[str]) -> None:
    """A task's file that would never be read protects nothing, and nobody would notice."""
    for path in _files_after(change, list(filter(_is_stray, paths))):
        task = os.path.basename(path).partition(".")[0]
        raise TaskfenceError(
            f"{path} would never be read: a contract is a TOML file, {layout.task_file('ID')}.",
            Hint("To make it one", ("git", "mv", path, layout.task_file(task))),
        )


def _is_stray(path: str) -> bool:
    name = os.path.basename(path).lower()
    looks_like_one = name.endswith(_CONTRACT_LIKE) and not name.startswith(".")
    return looks_like_one and layout.is_inside(path, layout.TASKS_FOLDER) and not kind_of(path)


def _files_after(change: TreeChange, paths: Collection[str]) -> dict[str, ContractFile]:
    if odd := [path for path in paths if "\n" in path]:
        raise TaskfenceError(f"{odd[0]!r} has a line break in its name.", "Rename the file.")
    return files_in_git(change.git, {path: f"{change.new}:{path}" for path in sorted(paths)})


def _unclaimable(state: State, changed: Collection[str]) -> list[Violation]:
    paths = {task: path for task, path in state.contracts.paths.items() if path in changed}
    held = [state.tasks[task] for task in paths if state.tasks[task].holds]
    # Without the project's file there is no telling what is shared.
    if not held or layout.PROJECT_FILE in state.contracts.problems:
        return []
    gate = state.isolation_gate()
    violations = []
    for task in held:
        verdict = gate.assess_claim(Candidate.of(task.id, task.owner, task.terms))
        if not verdict.claimable:
            holder, why = verdict.rival or task, why_not_claimable(verdict)
            reason = verdict.reasons[0]
            violations.append(Violation(paths[task.id], reason, holder.owner, holder.id, why))
    return violations
