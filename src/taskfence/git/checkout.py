"""Finding the checkout that a path lies in, from files alone."""

from __future__ import annotations

import os

from taskfence.errors import TaskfenceError
from taskfence.system import storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from taskfence.core.hints import Hint
    from taskfence.git.process import Git

_REFLOG_TAIL = 16384  # In bytes: about a hundred entries.


class Checkout:
    """One working tree of a repository. All paths are absolute and free of symlinks."""

    __slots__ = ("common_dir", "git_dir", "root")

    def __init__(self, root: str, git_dir: str) -> None:
        self.root = root
        self.git_dir = git_dir
        pointer = storage.read_line(f"{git_dir}/commondir")
        self.common_dir = os.path.normpath(os.path.join(git_dir, pointer))

    @property
    def git(self) -> Git:
        from taskfence.git.process import Git

        return Git(self.root)

    @property
    def name(self) -> str:
        """Git's name for a linked worktree; nothing for the main checkout."""
        return "" if self.git_dir == self.common_dir else os.path.basename(self.git_dir)

    @property
    def is_bare(self) -> bool:
        return self.root == self.git_dir

    @property
    def only_holds_worktrees(self) -> bool:
        """Whether its `.git` is a bare repository, as in a folder with a worktree per branch."""
        if self.name or os.path.exists(f"{self.git_dir}/index"):
            return False
        return b"bare = true" in (storage.read(f"{self.git_dir}/config") or b"")

    @property
    def is_scratch(self) -> bool:
        return bool(self.name) and os.path.exists(self.local(f"scratch/{self.name}"))

    @property
    def main_root(self) -> str:
        """The main checkout's folder. For a bare repository it is the git directory."""
        if not self.name:
            return self.root
        parent, name = os.path.split(self.common_dir)
        if name == ".git":
            return parent
        pointer = self.git.run(
            "config", "--file", f"{self.common_dir}/config", "core.worktree", ok=(0, 1)
        )
        return os.path.normpath(os.path.join(self.common_dir, pointer.text))

    def local(self, name: str) -> str:
        """The path of one of this clone's own taskfence files."""
        return f"{self.common_dir}/taskfence/{name}"

    def relative(self, path: str) -> str:
        """`path` from the root. The git directory counts as `.git`, wherever it is."""
        tops = [(self.common_dir, ".git"), (self.root, "")]
        if self.root.startswith(self.common_dir + "/"):  # A worktree inside a bare repository.
            tops.reverse()
        for top, prefix in tops:
            if path == top or path.startswith(top.rstrip("/") + "/"):
                return (prefix + path[len(top) :]).lstrip("/")
        raise ValueError(f"{path} is outside {self.root}")

    def has_config_section(self, section: str) -> bool:
        """In the repository's own config, as git writes it. This starts no process."""
        return f"[{section}]".encode() in (storage.read(f"{self.common_dir}/config") or b"")

    def admin_folder(self, name: str) -> str:
        """Where git keeps a linked worktree's HEAD and index."""
        return f"{self.common_dir}/worktrees/{name}"

    def worktree_root(self, name: str) -> str:
        """Where git believes that the linked worktree `name` is; nothing if it knows none."""
        admin = self.admin_folder(name)
        pointer = storage.read_line(f"{admin}/gitdir") if name else ""
        return pointer and os.path.dirname(resolved(os.path.join(admin, pointer)))

    def worktree(self, name: str) -> Checkout | None:
        root = self.worktree_root(name)
        found = checkout_at(root) if root else None
        # In a copy of a repository, the pointers still lead to the original's worktrees.
        is_ours = found and found.git_dir == self.admin_folder(name)
        return found if is_ours else None

    def has_worktree(self, name: str) -> bool:
        return self.worktree(name) is not None

    def linked_worktrees(self) -> list[Checkout]:
        names = sorted(storage.names_in(f"{self.common_dir}/worktrees"))
        return [worktree for name in names if (worktree := self.worktree(name))]


def checkout_at(folder: str) -> Checkout | None:
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        git_dir = resolved(marker) if os.path.islink(marker) else marker
    elif pointer := storage.read_line(marker).partition("gitdir: ")[2]:
        git_dir = resolved(os.path.join(folder, pointer))
        if not os.path.exists(git_dir):
            return _reconnected(folder)
    else:
        return None
    return Checkout(folder, git_dir) if os.path.lexists(f"{git_dir}/HEAD") else None


def _reconnected(folder: str) -> Checkout | None:
    """The worktree at `folder`, once its pointers are mended after the project moved."""
    from taskfence.git.moved import reconnect_worktrees

    above, name = os.path.split(folder)
    if not name or not (outer := next(checkouts_around(above), None)):
        return None
    reconnect_worktrees(outer.common_dir)
    git_dir = storage.read_line(f"{folder}/.git").partition("gitdir: ")[2]
    return checkout_at(folder) if os.path.exists(os.path.join(folder, git_dir)) else None


def checkouts_around(folder: str) -> Iterator[Checkout]:
    """The checkouts that contain the real path `folder`, innermost first."""
    while True:
        if checkout := checkout_at(folder):
            yield checkout
        folder, name = os.path.split(folder)
        if not name:
            return


def require_checkout(folder: str, *other_ways: Hint) -> Checkout:
    for checkout in checkouts_around(resolved(folder)):
        return checkout
    from taskfence.core.hints import Hint

    if os.path.isfile(f"{folder}/HEAD") and os.path.isdir(f"{folder}/objects"):
        raise has_no_files(Checkout(folder, folder))
    raise TaskfenceError(
        f"{folder} is not in a git repository.",
        Hint("Change to your project's folder. If that has none yet, run there", ["git", "init"]),
        *other_ways,
    )


def has_no_files(bare: Checkout) -> TaskfenceError:
    from taskfence.core.hints import Hint

    worktrees = [["cd", each.root] for each in bare.linked_worktrees()]
    return TaskfenceError(
        f"{bare.root} is a bare repository, which has no files of its own.",
        Hint("Change to a worktree, such as", worktrees[0]) if worktrees else "Change to a clone.",
    )


class Head(tuple[str, str]):
    """A checkout's branch and commit, either of which it may lack.

    It is written out because a hook cannot afford to import `NamedTuple`.
    """

    def __new__(cls, branch: str, commit: str) -> Head:
        return super().__new__(cls, (branch, commit))

    @property
    def branch(self) -> str:
        return self[0]

    @property
    def commit(self) -> str:
        return self[1]


def reflog_stamp(checkout: Checkout) -> str:
    """It changes whenever HEAD moves."""
    logs = ("logs/HEAD", "reftable/tables.list")
    return next(filter(None, (storage.stamp(f"{checkout.git_dir}/{each}") for each in logs)), "")


def head_of(checkout: Checkout) -> Head:
    """Git is run only with reftable, or for a branch that is another's alias."""
    head = storage.read_line(f"{checkout.git_dir}/HEAD")
    ref = head.removeprefix("ref: ")
    if ref == head:
        return Head("", head)
    commit = storage.read_line(f"{checkout.common_dir}/{ref}")
    if ref == "refs/heads/.invalid" or commit.startswith("ref: "):
        from taskfence.git.objects import commit_id, current_branch

        return Head(current_branch(checkout.git), commit_id(checkout.git, "HEAD"))
    if not commit:
        packed = os.fsdecode(storage.read(f"{checkout.common_dir}/packed-refs") or b"")
        before, found, _ = packed.partition(f" {ref}\n")
        commit = before.rpartition("\n")[2] if found else ""
    return Head(ref.removeprefix("refs/heads/"), commit)


def only_commits_led(checkout: Checkout, commit: str, head: str) -> bool:
    """Whether `head` is `commit`, or the reflog shows that plain commits alone led there."""
    log = storage.read(f"{checkout.git_dir}/logs/HEAD", _REFLOG_TAIL) or b""
    for line in reversed(log.splitlines()):
        ids, _, message = os.fsdecode(line).partition("\t")
        old, _, new = ids.partition(" ")
        if head == commit or not new.startswith(f"{head} ") or not message.startswith("commit: "):
            break
        head = old
    return head == commit
