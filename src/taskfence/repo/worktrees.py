"""Making, finding again and removing linked worktrees."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from taskfence.core.errors import TaskfenceError
from taskfence.repo import storage
from taskfence.repo.checkout import Checkout, checkout_at

# A worktree is locked for this reason until it is whole, so that a killed command leaves a trace.
_UNFINISHED = "taskfence is still making this worktree"


def add(checkout: Checkout, path: str, *target: str) -> Checkout:
    """`target` is a branch, or `--detach` and a commit."""
    flags = ("--quiet", "--lock", "--reason", _UNFINISHED)
    checkout.git.run("worktree", "add", *flags, *target[:-1], path, target[-1])
    worktree = checkout_at(os.path.realpath(path))
    if worktree is None:
        raise TaskfenceError(f"git made no worktree at {path}.", "Look at: git worktree list")
    storage.remove(f"{worktree.git_dir}/locked")
    return worktree


def discard_unfinished(checkout: Checkout, path: str) -> None:
    """Remove what a killed `add` left at `path`. Nobody was ever told to work there."""
    for name in storage.names_in(f"{checkout.common_dir}/worktrees"):
        root = checkout.worktree_root(name)
        reason = storage.read_line(f"{checkout.common_dir}/worktrees/{name}/locked")
        is_here = root == path or (not root and name.startswith(os.path.basename(path)))
        if reason == _UNFINISHED and is_here:
            discard(checkout, name, root)


def discard(checkout: Checkout, name: str, root: str) -> None:
    """Remove a worktree that this program made and nobody has worked in, whatever it holds."""
    if root:
        shutil.rmtree(root, ignore_errors=True)
    shutil.rmtree(f"{checkout.common_dir}/worktrees/{name}", ignore_errors=True)


def holder_of(checkout: Checkout, branch: str) -> Checkout | None:
    """The checkout in which `branch` is checked out, or is being rebased."""
    ref = f"refs/heads/{branch}"
    root = ""
    for field in checkout.git.run("worktree", "list", "--porcelain", "-z").fields:
        key, _, value = field.partition(" ")
        if key == "worktree":
            root = checkout.main_root if not root else value
        elif key in ("branch", "detached") and (found := checkout_at(os.path.realpath(root))):
            rebasing = (
                storage.read_line(f"{found.git_dir}/{kind}/head-name")
                for kind in ("rebase-merge", "rebase-apply")
            )
            if ref in (value, *rebasing):
                return found
    return None


def find_moved(checkout: Checkout, name: str, near: list[str]) -> Checkout | None:
    """Look for a worktree that was moved by hand, in and just below the folders `near`."""
    for folder in near:
        for path in (folder, *(f"{folder}/{entry}" for entry in storage.names_in(folder))):
            found = checkout_at(os.path.realpath(path))
            if found and found.git_dir == f"{checkout.common_dir}/worktrees/{name}":
                checkout.git.run("worktree", "repair", found.root)
                return found
    return None


def use_lock(checkout: Checkout, name: str, shared: bool) -> storage.Lock:
    """Held shared by whatever runs in a worktree, and exclusively to remove it."""
    return storage.Lock(checkout.local(f"in-use/{storage.file_name(name)}"), shared, wait=shared)


def is_in_use(checkout: Checkout, name: str) -> bool:
    if not os.path.exists(checkout.local(f"in-use/{storage.file_name(name)}")):
        return False
    with use_lock(checkout, name, shared=False) as lock:
        return lock.busy


@contextmanager
def scratch(checkout: Checkout, commit: str) -> Iterator[Checkout]:
    """A throwaway checkout of `commit`, outside the repository so that no edit there reaches it."""
    _sweep_scratch(checkout)
    name = f"taskfence-scratch-{os.urandom(6).hex()}"
    root = os.path.join(os.path.realpath(tempfile.gettempdir()), name)
    ticket = checkout.local(f"scratch/{name}")
    with storage.Lock(ticket):
        try:
            os.mkdir(root, 0o700)
            yield add(checkout, root, "--detach", commit)
        finally:
            discard(checkout, name, root)
            storage.remove(ticket)


def _sweep_scratch(checkout: Checkout) -> None:
    for name in storage.names_in(checkout.local("scratch")):
        ticket = checkout.local(f"scratch/{name}")
        with storage.Lock(ticket, wait=False) as lock:
            if lock.held and name.startswith("taskfence-scratch-"):
                root = checkout.worktree_root(name) or os.path.join(tempfile.gettempdir(), name)
                discard(checkout, name, root if os.path.basename(root) == name else "")
                storage.remove(ticket)
