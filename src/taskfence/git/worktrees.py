"""Linked worktrees: making, repairing and removing them, and knowing which are in use."""

import fcntl
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from taskfence.core.hints import Hint
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.checkout import Checkout, checkout_at, head_of
from taskfence.git.process import Git
from taskfence.system import confinement, storage
from taskfence.system.paths import resolved

# A worktree is locked for this reason until it is whole, so that a killed command leaves a trace.
_UNFINISHED = "taskfence is still making this worktree"
_SCRATCH_PREFIX = "taskfence-scratch-"
_LOWEST_MARK_DESCRIPTOR = 100  # Shell scripts reuse low descriptors, which would drop the lock.
_MARK_VARIABLE = "TASKFENCE_RUN"


@contextmanager
def registry_lock(checkout: Checkout) -> Iterator[None]:
    """Held to `add` or `discard`, because git trips over another worktree's half-written files."""
    with storage.Lock(checkout.local("worktrees.lock")):
        _settle_interrupted(checkout)
        yield


def add(checkout: Checkout, path: str, *target: str) -> Checkout:
    """`target` is a branch, or `--detach` and a commit."""
    # Files are checked out separately: if we are killed and git's own checkout then fails, git
    # deletes `path`, even when that has since become another worktree.
    flags = ("--quiet", "--no-checkout", "--lock", "--reason", _UNFINISHED)
    checkout.git.run("worktree", "add", *flags, *target[:-1], path, target[-1])
    worktree = checkout_at(resolved(path))
    if worktree is None:
        raise TaskfenceError(
            f"git made no worktree at {path}.",
            Hint("To see those that it has", ("git", "worktree", "list")),
        )
    if worktree.is_scratch:  # Git has copied a sparse checkout's limits, and checks need all.
        storage.remove(f"{worktree.git_dir}/info/sparse-checkout")
    try:
        _check_out(worktree)
    except BaseException:
        discard(checkout, worktree.name, worktree.root)
        raise
    storage.remove(f"{worktree.git_dir}/locked")
    return worktree


def discard(checkout: Checkout, name: str, root: str) -> None:
    """Remove a worktree that this program made and nobody has worked in, whatever it holds."""
    if root:
        shutil.rmtree(root, ignore_errors=True)
    shutil.rmtree(checkout.admin_folder(name), ignore_errors=True)


def remove(checkout: Checkout, worktree: Checkout) -> None:
    """Git overlooks much that this destroys, so take `worktree_contents.inventory` first."""
    # Without --force, git refuses a worktree with submodules, even clean ones.
    has_submodules = os.path.isdir(f"{worktree.git_dir}/modules")
    checkout.git.run("worktree", "remove", *(["--force"] if has_submodules else []), worktree.root)


def restore_git_files(checkout: Checkout) -> None:
    """Write each worktree's missing `.git` file again. Git fails if any worktree is beyond that."""
    checkout.git.run("worktree", "repair", ok=(0, 1))


def reconnect(checkout: Checkout, moved_to: str) -> None:
    checkout.git.run("worktree", "repair", moved_to)


def unregister(admin: Git) -> None:
    """Free a lost worktree's branch and path. Its folder in the git directory waits for `git gc`:
    were git to reuse the name, a worktree that was only moved would share the new one's index."""
    if head := objects.commit_id(admin, "HEAD"):
        admin.run("update-ref", "--no-deref", "HEAD", head)
    storage.remove(f"{admin.folder}/gitdir")


def has_working_tree(git: Git) -> bool:
    return git.run("rev-parse", "--is-inside-work-tree").text == "true"


def _check_out(worktree: Checkout) -> None:
    head = head_of(worktree).commit
    worktree.git.run("read-tree", "--reset", "-u", "--no-recurse-submodules", head)
    as_worktree_add_would = ("0" * len(head), head, "1")
    worktree.git.run(
        "hook", "run", "--ignore-missing", "post-checkout", "--", *as_worktree_add_would
    )


def _settle_interrupted(checkout: Checkout) -> None:
    """Of what a killed `add` left, keep a worktree that is whole: it may have been worked in."""
    for name in storage.names_in(checkout.admin_folder("")):
        admin, root = checkout.admin_folder(name), checkout.worktree_root(name)
        if storage.read_line(f"{admin}/locked") != _UNFINISHED:
            continue
        if os.path.exists(f"{admin}/index"):
            storage.remove(f"{admin}/locked")
        else:
            discard(checkout, name, root if os.path.isfile(f"{root}/.git") else "")


def holder_of(checkout: Checkout, branch: str) -> Checkout | None:
    """The checkout in which `branch` is checked out, or is being rebased."""
    ref = f"refs/heads/{branch}"
    root = ""
    for field in checkout.git.run("worktree", "list", "--porcelain", "-z").fields:
        key, _, value = field.partition(" ")
        if key == "worktree":
            root = value if root else checkout.main_root  # The main checkout is listed first.
        elif key in ("branch", "detached") and (found := checkout_at(resolved(root))):
            rebasing = (
                storage.read_line(f"{found.git_dir}/{kind}/head-name")
                for kind in ("rebase-merge", "rebase-apply")
            )
            if ref in (value, *rebasing):
                return found
    return None


@contextmanager
def scratch(checkout: Checkout, commit: str) -> Iterator[Checkout]:
    """A throwaway checkout of `commit`, outside the repository so that no edit there reaches it."""
    import tempfile

    folder, name = resolved(tempfile.gettempdir()), _SCRATCH_PREFIX + os.urandom(6).hex()
    root = os.path.join(folder, name)
    if confinement.is_read_only(checkout.admin_folder(name)):
        raise TaskfenceError(
            f"cannot make a fresh checkout: {checkout.admin_folder('')} is read-only here, "
            "as it is in Claude Code's sandbox.",
            "The user can approve this one command outside the sandbox, or list it in "
            '`sandbox.excludedCommands`, as in "taskfence deliver *".',
        )
    with ExitStack() as cleanup:
        with registry_lock(checkout):
            _sweep_scratch(checkout, folder)
            cleanup.enter_context(storage.Lock(checkout.local(f"scratch/{name}")))
            cleanup.callback(_drop_scratch, checkout, name, root)
            os.mkdir(root, 0o700)
            worktree = add(checkout, root, "--detach", commit)
        yield worktree


def _sweep_scratch(checkout: Checkout, folder: str) -> None:
    """Remove the scratch worktrees of commands that were killed."""
    for name in storage.names_in(checkout.local("scratch")):
        with storage.Lock(checkout.local(f"scratch/{name}"), wait=False) as lock:
            if lock.held and name.startswith(_SCRATCH_PREFIX):
                root = checkout.worktree_root(name) or os.path.join(folder, name)
                _drop_scratch(checkout, name, root if os.path.basename(root) == name else "")


def _drop_scratch(checkout: Checkout, name: str, root: str) -> None:
    # Without this file git overlooks the worktree, so nobody sees it half removed.
    storage.remove(f"{checkout.admin_folder(name)}/gitdir")
    discard(checkout, name, root)
    storage.remove(checkout.local(f"scratch/{name}"))


class Usage:
    """Whether a command is running in a worktree. Each mark is a lock, so it cannot go stale."""

    def __init__(self, checkout: Checkout, name: str) -> None:
        self.folder = checkout.local(f"in-use/{storage.file_name(name)}")

    @contextmanager
    def marked(self) -> Iterator[None]:
        """In use until the block ends."""
        with ExitStack() as mark:
            with self.exclusive():
                mark.enter_context(storage.Lock(f"{self.folder}/block", shared=True))
            yield

    def mark_for_process(self) -> dict[str, str]:
        """In use until this process ends. A record lock survives `exec`, and no child gets it.

        Returns a variable to pass through `exec`, which tells the process that it has the mark.
        """
        with self.exclusive(), suppress(OSError):
            opened = storage.open_in_folder(f"{self.folder}/process", os.O_RDONLY)
            inheritable = fcntl.fcntl(opened, fcntl.F_DUPFD, _LOWEST_MARK_DESCRIPTOR)
            os.close(opened)
            fcntl.lockf(inheritable, fcntl.LOCK_SH)
        return {_MARK_VARIABLE: self._own_mark()}

    def exclusive(self) -> storage.Lock:
        """Held to add a mark or to test for one. A test takes the mark's lock for a moment, which
        a second test at the same time would mistake for a running command."""
        return storage.Lock(f"{self.folder}/gate")

    def is_marked(self) -> bool:
        """The caller holds `exclusive`."""
        with storage.Lock(f"{self.folder}/block", wait=False) as block:
            return block.busy or self._is_marked_by_process()

    def _is_marked_by_process(self) -> bool:
        if os.environ.get(_MARK_VARIABLE) == self._own_mark():
            # Our own record lock would not block the test below, and closing the file drops it.
            return True
        with suppress(OSError), open(f"{self.folder}/process", "r+b") as file:
            try:
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except (BlockingIOError, PermissionError):
                return True
        return False

    def _own_mark(self) -> str:
        return f"{os.getpid()} {self.folder}"


def is_in_use(checkout: Checkout, name: str) -> bool:
    usage = Usage(checkout, name)
    if not os.path.isdir(usage.folder):
        return False
    with usage.exclusive():
        return usage.is_marked()
