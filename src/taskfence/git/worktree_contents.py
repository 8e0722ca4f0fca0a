"""An inventory of a worktree. `git worktree remove` overlooks most of this, and destroys it."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, NoReturn

from taskfence.core.cleanup import Contents
from taskfence.core.layout import is_inside
from taskfence.git import objects, working_tree
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.git.process import Git, nul_joined
from taskfence.system import storage

_SUBMODULE_MODE = "160000"
_REMOTE_TIMEOUT = 20
_MERGED_OR_OURS = (" 0", " 2")  # Stages in the index.
_LEFT_DETACHED_HEAD = re.compile(r"^checkout: moving from ([0-9a-f]{40,64}) to ", re.MULTILINE)


class _IndexEntry(NamedTuple):
    """A row of `ls-files -v --stage`. `info` is its mode, object id and stage."""

    tag: str
    info: str
    path: str

    @property
    def skips_worktree(self) -> bool:
        return self.tag in "Ss"

    @property
    def is_assumed_unchanged(self) -> bool:
        return self.tag.islower()


def inventory(worktree: Checkout, unmerged: list[str], is_spare: Callable[[str], bool]) -> Contents:
    """`unmerged` describes its commits. `is_spare` tells the files that exist elsewhere."""
    is_locked = os.path.exists(f"{worktree.git_dir}/locked")
    found = Contents(unmerged_commits=unmerged, worktree_locked=[worktree.root] * is_locked)
    folders = []
    for checkout in _with_submodules(worktree):
        folders.append(checkout.root)
        prefix = f"{checkout.root}/".removeprefix(f"{worktree.root}/")
        found += _uncommitted(checkout, prefix, is_spare)
    stores = filter(_holds_unpushed_work, _submodule_repositories(f"{worktree.git_dir}/modules"))
    return found + Contents(nested_repository=[*stores, *_other_repositories(worktree, folders)])


def untracked_matching(git: Git, patterns_file: str) -> list[str]:
    """The untracked files, ignored or not, that a file of gitignore patterns matches."""
    found = git.run("ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns_file}")
    return [path for path in found.fields if not path.endswith("/")]  # Not nested repositories.


def own_tips(git: Git) -> list[str]:
    """The commits named by the refs that only this worktree has."""
    private = git.run("for-each-ref", "--format=%(objectname)", "refs/worktree").text.split()
    return list(filter(None, [objects.commit_id(git, "HEAD"), *private]))


def stranded_tips(git: Git) -> list[str]:
    """The commits that no shared ref reaches, and that would go when this worktree does."""
    tips = {*own_tips(git), *_left_detached(git)}
    shared = ("--not", "--branches", "--tags", "--remotes", "--")
    rows = git.run("rev-list", "--ignore-missing", "--parents", *tips, *shared).text.splitlines()
    parents = {parent for row in rows for parent in row.split()[1:]}
    return sorted({row.split()[0] for row in rows} - parents)


def commit_staged(admin: Git) -> str:
    """A commit of what a lost worktree had staged, if anything. Of a conflict, it has our side."""
    if not os.path.exists(f"{admin.folder}/index"):
        return ""
    staged = [
        f"{entry.info[:-1]}0\t{entry.path}"
        for entry in _index_entries(admin)
        if entry.info.endswith(_MERGED_OR_OURS)
    ]
    with tempfile.TemporaryDirectory() as folder:
        git = admin.with_env(GIT_INDEX_FILE=f"{folder}/index")
        git.run("update-index", "-z", "--index-info", stdin=nul_joined(staged))
        tree = git.run("write-tree").text
    head = objects.commit_id(admin, "HEAD")
    if not objects.changed_paths(admin, head or objects.empty_tree(admin), tree):
        return ""
    parents = [head] if head else []
    return objects.write_own_commit(admin, tree, parents, "Staged in a lost worktree\n")


def _with_submodules(checkout: Checkout) -> Iterator[Checkout]:
    """The checkout and its submodules. One with its own `.git` folder is a nested repository."""
    yield checkout
    for entry in _index_entries(checkout.git):
        is_submodule = entry.info.startswith(_SUBMODULE_MODE)
        inner = checkout_at(f"{checkout.root}/{entry.path}") if is_submodule else None
        if inner and is_inside(inner.git_dir, f"{checkout.git_dir}/modules"):
            yield from _with_submodules(inner)


def _uncommitted(checkout: Checkout, prefix: str, is_spare: Callable[[str], bool]) -> Contents:
    def named(paths: Iterable[str]) -> list[str]:
        return [prefix + path for path in paths]

    git = checkout.git
    index = _index_entries(git)
    dirty = working_tree.dirty_paths(git, (), "--ignore-submodules=none")
    untracked = [path for path, code in dirty.items() if code == working_tree.UNTRACKED]
    untracked += _files_in_absent_submodules(checkout, index)
    ignored = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard").fields
    operation = working_tree.operation_in_progress(checkout)
    return Contents(
        modified_files=named(path for path in dirty if dirty[path] != working_tree.UNTRACKED),
        untracked_files=[path for path in named(untracked) if not is_spare(path)],
        ignored_files=[path for path in named(ignored) if not is_spare(path)],
        hidden_edits=named(_hidden_edits(checkout, index)),
        operation_in_progress=[operation] if operation else [],
    )


def _submodule_repositories(folder: str) -> Iterator[str]:
    """Also those of submodules that are no longer checked out."""
    if os.path.isfile(f"{folder}/HEAD"):
        yield folder
        yield from _submodule_repositories(f"{folder}/modules")
    elif os.path.isdir(folder):
        for name in os.listdir(folder):
            yield from _submodule_repositories(f"{folder}/{name}")


def _holds_unpushed_work(repository: str) -> bool:
    """A stash, or a commit that no remote has; or it has worktrees, which need it."""
    if storage.names_in(f"{repository}/worktrees"):
        return True
    git = Git(repository).with_env(GIT_DIR=repository, GIT_WORK_TREE=repository)

    def has_more_than(pushed: list[str]) -> bool:
        revisions = "".join(f"^{each}\n" for each in pushed).encode()
        ours = ("--ignore-missing", "--stdin", "--all", *_left_detached(git))
        return bool(git.run("rev-list", "-1", *ours, "--not", "--remotes", stdin=revisions).text)

    # A tag, or a commit fetched by its id, came from a remote yet is on no remote-tracking branch.
    fetched = _first_words(storage.read_line(f"{repository}/FETCH_HEAD"))
    if not has_more_than(fetched):
        return False
    offered = git.with_env(GIT_TERMINAL_PROMPT="0").attempt("ls-remote", timeout=_REMOTE_TIMEOUT)
    return has_more_than([*fetched, *_first_words(offered.text)])


def _first_words(text: str) -> list[str]:
    return [line.split()[0] for line in text.splitlines() if line]


def _left_detached(git: Git) -> list[str]:
    reflog = ("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--")
    moves = git.run(*reflog).text if objects.commit_id(git, "HEAD") else ""
    return _LEFT_DETACHED_HEAD.findall(moves)


def _index_entries(git: Git) -> list[_IndexEntry]:
    rows = git.run("ls-files", "-z", "-v", "--stage").fields
    return [_IndexEntry(row[0], *row[2:].split("\t", 1)) for row in rows]


def _hidden_edits(worktree: Checkout, index: list[_IndexEntry]) -> list[str]:
    """Edits behind assume-unchanged or skip-worktree, found with an index that has neither."""

    def may_hide_an_edit(entry: _IndexEntry) -> bool:
        if entry.skips_worktree:  # Absent, it is only outside a sparse checkout.
            return os.path.lexists(f"{worktree.root}/{entry.path}")
        return entry.is_assumed_unchanged

    flagged = [f"{entry.info}\t{entry.path}" for entry in index if may_hide_an_edit(entry)]
    if not flagged:
        return []
    with tempfile.TemporaryDirectory() as folder:
        git = worktree.git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        plain = ("-c", "core.sparseCheckout=false", "-c", "core.ignoreStat=false")
        git.run(*plain, "update-index", "-z", "--index-info", stdin=nul_joined(flagged))
        git.attempt(*plain, "update-index", "-q", "--refresh")
        return git.run(*plain, "diff-files", "-z", "--name-only").fields


def _files_in_absent_submodules(worktree: Checkout, index: list[_IndexEntry]) -> list[str]:
    """Git never looks into the folder of a submodule that is not checked out."""
    found = []
    for entry in index:
        if entry.info.startswith(_SUBMODULE_MODE):
            names = storage.names_in(f"{worktree.root}/{entry.path}")
            found += [f"{entry.path}/{name}" for name in names if ".git" not in names]
    return found


def _other_repositories(worktree: Checkout, known: list[str]) -> list[str]:
    found = []
    for folder, subfolders, files in os.walk(worktree.root, onerror=_unreadable):
        is_bare = "HEAD" in files and {"objects", "refs"} <= set(subfolders)
        if folder not in known and (".git" in subfolders or ".git" in files or is_bare):
            found.append(os.path.relpath(folder, worktree.root))
            subfolders.clear()
    return found


def _unreadable(error: OSError) -> NoReturn:
    """Git only warns of a folder that it cannot read, and such a folder may hold anything."""
    raise error
