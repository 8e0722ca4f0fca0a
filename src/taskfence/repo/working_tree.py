"""Questions about a checkout's index and files."""

from __future__ import annotations

import os

from taskfence.repo import storage
from taskfence.repo.git import GitError, nul_joined
from taskfence.repo.objects import NAMES_ONLY, commit_id, empty_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.repo.checkout import Checkout
    from taskfence.repo.git import Git

UNTRACKED = "??"
UNMERGED = ("DD", "AU", "UD", "UA", "DU", "AA", "UU")
STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")

_OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase or am",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick or revert",
    "BISECT_LOG": "bisect",
}


def staged_paths(git: Git, against: str = "HEAD") -> list[str]:
    args = ("diff-index", "--cached", *NAMES_ONLY, "--ita-invisible-in-index")
    result = git.attempt(*args, against, "--")
    if result.code == 0:
        return result.fields
    if commit_id(git, against):
        raise GitError(args, result.error)
    return git.run(*args, empty_tree(git), "--").fields


def dirty_paths(git: Git, pathspecs: Sequence[str] = (), *flags: str) -> dict[str, str]:
    """Each uncommitted path, from the root, with git's two status letters: index, then file."""
    return parse_status(git.run(*STATUS, *flags, "--", *pathspecs).output)


def parse_status(output: bytes) -> dict[str, str]:
    dirty: dict[str, str] = {}
    for entry in os.fsdecode(output).split("\0")[:-1]:
        dirty.setdefault(entry[3:].rstrip("/"), entry[:2])
    return dirty


def files_below(git: Git, folder: str) -> list[str]:
    """The files in `folder` that are tracked or could be."""
    flags = ("-z", "--cached", "--others", "--exclude-standard")
    listing = git.run("--literal-pathspecs", "ls-files", *flags, "--", folder or ".")
    return [path.rstrip("/") for path in listing.fields]


def ignored_among(checkout: Checkout, paths: Collection[str]) -> set[str]:
    """Those of `paths` that are untracked and ignored. A tracked file is never ignored."""
    # Git would refuse the whole question for one path behind a symlink.
    askable = [path for path in paths if _plainly_inside(checkout.root, path)]
    if not askable:
        return set()
    request = nul_joined(f"./{path}" for path in askable)
    answer = checkout.git.run(
        "check-ignore", "-z", "--stdin", "--no-index", stdin=request, ok=(0, 1)
    )
    ignored = {path[2:] for path in answer.fields}
    if ignored:
        only = ignored if len(ignored) < 100 else ()
        ignored -= set(
            checkout.git.run("--literal-pathspecs", "ls-files", "-z", "--", *only).fields
        )
    return ignored


def _plainly_inside(root: str, path: str) -> bool:
    while path := os.path.dirname(path):
        if os.path.islink(f"{root}/{path}"):
            return False
    return True


def operation_in_progress(checkout: Checkout) -> str:
    present = storage.names_in(checkout.git_dir)
    return next((name for marker, name in _OPERATIONS.items() if marker in present), "")
