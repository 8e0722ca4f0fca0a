"""May a worktree be removed? Only if it holds nothing that exists nowhere else."""

from collections.abc import Sequence
from dataclasses import dataclass

from taskfence.core.patterns.shapes import path_key
from taskfence.core.patterns.syntax import Pattern

# What file managers and Python's tools leave unasked, and make again. An editor's swap file is not
# among them, since it may hold unsaved work.
_LITTER_FILES = (".ds_store", "thumbs.db", "ehthumbs.db", "desktop.ini", ".directory", "icon\r")
_LITTER_FOLDERS = (".pytest_cache", ".mypy_cache", ".ruff_cache")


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
        if not _is_litter(path)
        and not any(pattern.matches(path_key(path, fold_case)) for pattern in disposable)
    ]
    return {reason: items for reason, items in found.items() if items}


def _is_litter(path: str) -> bool:
    *folders, name = path.lower().split("/")
    is_apple_double = name.startswith("._")  # A file's attributes, on a disk that cannot hold them.
    return (
        is_apple_double or name in _LITTER_FILES or any(map(_LITTER_FOLDERS.__contains__, folders))
    )
