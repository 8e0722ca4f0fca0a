"""Moving a conversation's uncommitted edits into its task's worktree.

A file is put back as committed only once the worktree holds the same, so a kill at any moment
leaves the edit in one place or in both, and the next `start` goes on from there.
"""

import os
import shutil
import stat
from contextlib import suppress

from taskfence.core.actor import Actor
from taskfence.core.board import Board
from taskfence.git import objects, working_tree, worktree_contents
from taskfence.git.checkout import Checkout
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.system import confinement, storage

_DRAFT = ".taskfence-moving"


def in_paths_of(task: str, board: Board, paths: list[str]) -> list[str]:
    def is_its_own(path: str) -> bool:
        is_claimed = any(holding.task == task for holding, _ in board.claims_on(path))
        return is_claimed and not board.is_policy(path) and not board.shared_pattern(path)

    return list(filter(is_its_own, paths))


def move(
    source: Checkout, worktree: Checkout, board: Board, actor: Actor, paths: list[str]
) -> list[str]:
    """Moves those of the uncommitted `paths` that only `actor` wrote. Returns them."""
    is_busy = any(map(working_tree.operation_in_progress, (source, worktree)))
    if not paths or is_busy or confinement.is_read_only(source.root):
        return []
    guarded = GuardedCheckouts().require(source.root)
    authors = guarded.authors
    with guarded.record:  # Until this ends, no other conversation is allowed a write.
        guarded.record.require_unlocked()
        sole_work = set(authors.sole_work_of(actor))
        own = [path for path in paths if f"{source.root}/{path}" in sole_work]
        copied = [
            path for path in _copy_all(source, worktree, own) if _is_same(source, worktree, path)
        ]
        worktree_contents.put_back(source, copied)
        authors.moved([f"{source.root}/{path}" for path in copied], worktree)
    return copied


def _copy_all(source: Checkout, worktree: Checkout, paths: list[str]) -> list[str]:
    """Returns those that the worktree now holds. Nothing that only the worktree has is replaced."""
    if not paths:
        return []
    heads = (objects.commit_id(each.git, "HEAD") for each in (source, worktree))
    # Over another version of the file, the edit would undo the commits in between.
    outdated = set(objects.changed_paths(source.git, *heads))
    here, there = (working_tree.dirty_paths(each.git) for each in (source, worktree))
    committed = set(working_tree.committed_paths(worktree.git, ()))
    copied = []
    for path in paths:
        code = here.get(path)
        is_partly_staged = code != working_tree.UNTRACKED and " " not in (code or "")
        if is_partly_staged or path in outdated:
            continue
        if not (_is_plain(source, path) and _is_plain(worktree, path)):
            continue
        target = f"{worktree.root}/{path}"
        is_untouched = path not in there and (path in committed or not os.path.lexists(target))
        with suppress(OSError):  # An edit that cannot be copied stays, and is reported.
            if is_untouched:
                _copy(f"{source.root}/{path}", target)
            copied.append(path)
    return copied


def _is_plain(checkout: Checkout, path: str) -> bool:
    """A file, a symlink or nothing, with only real folders above it."""
    file = f"{checkout.root}/{path}"
    folder = os.path.dirname(file)
    while not os.path.lexists(folder):
        folder = os.path.dirname(folder)
    is_folder = os.path.isdir(file) and not os.path.islink(file)
    return os.path.isdir(folder) and os.path.realpath(folder) == folder and not is_folder


def _copy(file: str, target: str) -> None:
    if not os.path.lexists(file):
        os.unlink(target)
        return
    folder = os.path.dirname(target)
    draft = f"{folder}/{_DRAFT}"
    os.makedirs(folder, exist_ok=True)
    storage.remove(draft)
    try:
        shutil.copy(file, draft, follow_symlinks=False)
        if not os.path.islink(draft):
            with open(draft, "rb") as written:
                os.fsync(written.fileno())
        os.replace(draft, target)
    finally:
        storage.remove(draft)


def _is_same(source: Checkout, worktree: Checkout, path: str) -> bool:
    return _version(f"{source.root}/{path}") == _version(f"{worktree.root}/{path}")


def _version(file: str) -> object:
    if os.path.islink(file):
        return os.readlink(file)
    if not os.path.exists(file):
        return None
    with open(file, "rb") as content:
        return os.fstat(content.fileno()).st_mode & stat.S_IXUSR, content.read()
