"""Keeping a contract that cannot work from coming into force."""

import os
from collections.abc import Collection

from taskfence.core.errors import TaskfenceError
from taskfence.core.isolation import Candidate
from taskfence.core.ownership import Violation
from taskfence.guards.changes import Change
from taskfence.guards.isolation_text import why_not_claimable
from taskfence.repo.contracts import File, files_on_disk, kind_of
from taskfence.repo.state import State


def judge_contracts(
    state: State, change: Change, paths: Collection[str], on_disk: Collection[str] = ()
) -> list[Violation]:
    """Raises if the change breaks a contract. Paths that are `on_disk` are read there."""
    changed = {path for path in paths if kind_of(path)}
    if not changed:
        return []
    root = state.checkout.root
    files = {path: file for path, file in state.files.items() if path not in changed}
    files |= _files_after(change, sorted(changed.difference(on_disk)))
    files |= files_on_disk(root, (path for path in on_disk if os.path.exists(f"{root}/{path}")))
    after = State(state.checkout, state.sources, files)
    for path, problem in after.contracts.problems.items():
        if path in changed or path not in state.contracts.problems:
            raise TaskfenceError(problem, "Correct the file, stage it, and commit again.")
    gate = after.isolation_gate()
    violations = []
    for task in after.tasks.values():
        if task.holds and (path := after.contracts.paths.get(task.id, "")) in changed:
            verdict = gate.assess_claim(Candidate.of(task.id, task.owner, task.terms))
            if not verdict.claimable:
                whose = (
                    (verdict.rival.owner, verdict.rival.id)
                    if verdict.rival
                    else (task.owner, task.id)
                )
                violations.append(
                    Violation(path, verdict.reasons[0], *whose, why_not_claimable(verdict))
                )
    return violations


def _files_after(change: Change, paths: list[str]) -> dict[str, File]:
    if odd := [path for path in paths if "\n" in path]:
        raise TaskfenceError(f"{odd[0]!r} has a line break in its name.", "Rename the file.")
    request = os.fsencode("".join(f"{change.new}:{path}\n" for path in paths))
    rows = change.git.run("cat-file", "--batch-check", stdin=request).text.split("\n")
    return {
        path: File(row.split()[0], int(row.split()[2]))
        for path, row in zip(paths, rows, strict=False)
        if not row.endswith(" missing")
    }
