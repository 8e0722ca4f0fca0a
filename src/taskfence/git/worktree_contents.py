"""An inventory of a worktree. `git worktree remove` overlooks most of this, and destroys it."""

import os
import re
import tempfile
from collections.abc import Callable, Iterable
from typing import NamedTuple, NoReturn

from taskfence.core.cleanup import Contents
from taskfence.git import history, objects, working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git, nul_joined
from taskfence.system import storage

_SUBMODULE_MODE = "160000"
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


def inventory(
    worktree: Checkout, trunk: str, branch_tip: str, is_spare: Callable[[str], bool]
) -> Contents:
    """`is_spare` tells the files that are known to exist elsewhere."""
    git = worktree.git
    index = _index_entries(git)
    dirty = working_tree.dirty_paths(git, (), "--ignore-submodules=none")
    untracked = [path for path, code in dirty.items() if code == working_tree.UNTRACKED]
    untracked += _files_in_absent_submodules(worktree, index)
    ignored = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard").fields
    operation = working_tree.operation_in_progress(worktree)
    is_locked = os.path.exists(f"{worktree.git_dir}/locked")
    return Contents(
        modified_files=[path for path, code in dirty.items() if code != working_tree.UNTRACKED],
        untracked_files=[path for path in untracked if not is_spare(path)],
        ignored_files=[path for path in ignored if not is_spare(path)],
        hidden_edits=_hidden_edits(worktree, index),
        unmerged_commits=unmerged_work(git, trunk, [branch_tip, *own_tips(git)]),
        operation_in_progress=[operation] if operation else [],
        nested_repository=_nested_repositories(worktree),
        worktree_locked=[worktree.root] if is_locked else [],
    )


def unmerged_work(git: Git, trunk: str, tips: Iterable[str]) -> list[str]:
    """One line for each commit of `tips` whose work the integration branch lacks."""
    commits = (history.unmerged_commits(git, trunk, tip) for tip in dict.fromkeys(tips))
    return list(dict.fromkeys(line for lines in commits for line in lines))


def own_tips(git: Git) -> list[str]:
    """The commits named by the refs that only this worktree has."""
    private = git.run("for-each-ref", "--format=%(objectname)", "refs/worktree").text.split()
    return list(filter(None, [objects.commit_id(git, "HEAD"), *private]))


def stranded_tips(git: Git) -> list[str]:
    """The commits that no shared ref reaches, and that would go when this worktree does."""
    reflog = ("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--")
    moves = git.run(*reflog).text if objects.commit_id(git, "HEAD") else ""
    tips = {*own_tips(git), *_LEFT_DETACHED_HEAD.findall(moves)}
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


def _nested_repositories(worktree: Checkout) -> list[str]:
    modules = f"{worktree.git_dir}/modules"
    found = [f"{modules}/{name}" for name in storage.names_in(modules)]
    for folder, subfolders, files in os.walk(worktree.root, onerror=_unreadable):
        is_bare = "HEAD" in files and {"objects", "refs"} <= set(subfolders)
        if folder != worktree.root and (".git" in subfolders or ".git" in files or is_bare):
            found.append(os.path.relpath(folder, worktree.root))
            subfolders.clear()
    return found


def _unreadable(error: OSError) -> NoReturn:
    """Git only warns of a folder that it cannot read, and such a folder may hold anything."""
    raise error
