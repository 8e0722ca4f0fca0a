"""May a worktree be removed? Only if it holds nothing that exists nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

from taskfence.core.patterns.shapes import path_key
from taskfence.core.patterns.syntax import Pattern


@dataclass(frozen=True)
class Contents:
    """What a worktree holds beyond the integration branch. Each field is a reason code."""

    modified_files: Sequence[str] = ()
    untracked_files: Sequence[str] = ()
    ignored_files: Sequence[str] = ()
    hidden_edits: Sequence[str] = ()
    unmerged_commits: Sequence[str] = ()
    operation_in_progress: Sequence[str] = ()
    nested_repository: Sequence[str] = ()
    worktree_locked: Sequence[str] = ()

    def __add__(self, other: "Contents") -> "Contents":
        return Contents(**{key: [*mine, *vars(other)[key]] for key, mine in vars(self).items()})


def reasons_to_keep(
    contents: Contents, disposable: Sequence[Pattern], fold_case: bool
) -> dict[str, list[str]]:
    """What would be lost, by reason. Empty means that removal is safe."""
    found = {reason: list(items) for reason, items in vars(contents).items()}
    found["ignored_files"] = [
        path
        for path in contents.ignored_files
        if not any(pattern.matches(path_key(path, fold_case)) for pattern in disposable)
    ]
    return {reason: items for reason, items in found.items() if items}
