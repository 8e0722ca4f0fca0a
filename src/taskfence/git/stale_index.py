"""Questions that show whether a branch has moved on without its checkout's index."""

from __future__ import annotations

import os
from itertools import pairwise

from taskfence.core.value import Value
from taskfence.git.checkout import head_of
from taskfence.git.process import literal_if_few
from taskfence.git.working_tree import conflicted, dirty_paths, is_unstaged
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git

# How the reflog describes the commands that bring the files along.
_WITH_THE_FILES = ("commit", "merge", "pull", "rebase", "cherry-pick", "revert", "am", "checkout")
_LATELY = 50
_RAW = ("--raw", "-z", "--no-abbrev", "--no-renames")


class Move(Value):
    """Of a branch, by a command that may have left the index and the files as they were."""

    old: str
    new: str
    is_reset: bool


class PathChange(Value):
    """What one commit did to one path. The blob of a missing file is empty."""

    commit: str
    at: float
    path: str
    old: str
    new: str


def last_move(checkout: Checkout) -> Move | None:
    if len(entries := _reflog(checkout, 2)) < 2:
        return None
    (new, how), (old, _) = entries
    is_plain = new != head_of(checkout).commit or how.startswith(_WITH_THE_FILES)
    return None if is_plain else Move(old, new, how.startswith("reset"))


def was_built_on(checkout: Checkout, commit: str) -> bool:
    """Whether the branch has lately been at this commit, and went on from there with its files."""
    pairs = pairwise(_reflog(checkout, _LATELY))
    return any(old == commit and how.startswith(_WITH_THE_FILES) for (_, how), (old, _) in pairs)


def steps(git: Git, *log_arguments: str, among: Collection[str] = ()) -> list[PathChange]:
    """Newest first, along first parents. Those of paths outside `among` may be left out."""
    only = literal_if_few(among)
    flags = ("--format=/%H %ct", "--no-show-signature", "--first-parent", "-m", *_RAW)
    fields, found = iter(git.run("log", *flags, "--sparse", *log_arguments, "--", *only).fields), []
    for field in fields:
        if field.startswith("/"):
            commit, at = field[1:].split()
        elif field.strip():
            found.append(PathChange(commit, float(at), next(fields), *_blobs(field)))
    return found


def first_parents(git: Git, *log_arguments: str) -> list[str]:
    """From HEAD backwards."""
    return git.run("rev-list", "--first-parent", *log_arguments, "HEAD", "--").text.split()


def staged_blobs(git: Git) -> dict[str, str]:
    """Of the paths that the index does not have as HEAD does."""
    rows = git.run("diff-index", "--cached", *_RAW, "HEAD", "--").fields
    return {path: _blobs(row)[1] for row, path in zip(rows[::2], rows[1::2], strict=True)}


def unlike_their_files(git: Git, root: str, staged: Collection[str]) -> set[str]:
    """The paths that the index does not have as the files are. It may lack them altogether.

    One in conflict has no staged version, and git refuses to commit it.
    """
    dirty = dirty_paths(git, literal_if_few(staged), untracked=False)
    return {
        path
        for path, code in dirty.items()
        if path in staged
        if is_unstaged(code) or (code == "D " and os.path.lexists(f"{root}/{path}"))
    } - conflicted(dirty)


def _blobs(row: str) -> tuple[str, str]:
    old, new = (blob if blob.strip("0") else "" for blob in row.split()[2:4])
    return old, new


def _reflog(checkout: Checkout, most: int) -> list[tuple[str, str]]:
    """Newest first: where the current branch has been, and what took it there."""
    ref = f"refs/heads/{branch}" if (branch := head_of(checkout).branch) else "HEAD"
    if os.path.isdir(f"{checkout.common_dir}/reftable"):
        walk = ("--walk-reflogs", "--no-show-signature", "--format=%H %gs", "--ignore-missing")
        log = checkout.git.run("log", *walk, f"--max-count={most}", ref, "--").text
        return [line.partition(" ")[::2] for line in log.splitlines()]
    # Every commit of an agent asks this, and a read costs far less than a git process.
    file = f"{checkout.common_dir if branch else checkout.git_dir}/logs/{ref}"
    rows = os.fsdecode(storage.read(file) or b"").rsplit("\n", most + 1)[-most - 1 : -1]
    return [(row.split()[1], row.partition("\t")[2]) for row in reversed(rows) if " " in row]
