"""An inventory of a worktree. `git worktree remove` overlooks most of this, and destroys it."""

import os
import tempfile
from collections.abc import Callable

from taskfence.core.cleanup import Contents
from taskfence.repo import branches, objects, storage, working_tree
from taskfence.repo.checkout import Checkout
from taskfence.repo.git import nul_joined


def inventory(
    worktree: Checkout, trunk: str, branch_tip: str, is_spare: Callable[[str], bool]
) -> Contents:
    """`is_spare` tells the files that are known to exist elsewhere."""
    git = worktree.git
    dirty = working_tree.dirty_paths(git, (), "--ignore-submodules=none")
    ignored = git.run("ls-files", "-z", "--others", "--ignored", "--exclude-standard").fields
    tips = dict.fromkeys([objects.commit_id(git, "HEAD"), branch_tip, *_private_refs(worktree)])
    operation = working_tree.operation_in_progress(worktree)
    return Contents(
        modified_files=[path for path, code in dirty.items() if code != working_tree.UNTRACKED],
        untracked_files=[
            path
            for path, code in dirty.items()
            if code == working_tree.UNTRACKED and not is_spare(path)
        ],
        ignored_files=[path for path in ignored if not is_spare(path)],
        hidden_edits=_hidden_edits(worktree),
        unmerged_commits=list(
            dict.fromkeys(
                line for tip in tips for line in branches.unmerged_commits(git, trunk, tip)
            )
        ),
        operation_in_progress=[operation] if operation else [],
        nested_repository=_nested_repositories(worktree),
        worktree_locked=["git worktree lock"]
        if os.path.exists(f"{worktree.git_dir}/locked")
        else [],
    )


def _private_refs(worktree: Checkout) -> list[str]:
    return worktree.git.run("for-each-ref", "--format=%(objectname)", "refs/worktree").text.split()


def _hidden_edits(worktree: Checkout) -> list[str]:
    """Edits behind assume-unchanged or skip-worktree, found with an index that has neither."""
    rows = worktree.git.run("ls-files", "-z", "-v", "--stage").fields
    flagged = [
        row[2:]
        for row in rows
        if (row[0].islower() or row[0] == "S")
        and os.path.lexists(os.path.join(worktree.root, row.split("\t", 1)[1]))
    ]
    if not flagged:
        return []
    with tempfile.TemporaryDirectory() as folder:
        git = worktree.git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        plain = ("-c", "core.sparseCheckout=false", "-c", "core.ignoreStat=false")
        git.run(*plain, "update-index", "-z", "--index-info", stdin=nul_joined(flagged))
        git.attempt(*plain, "update-index", "-q", "--refresh")
        return git.run(*plain, "diff-files", "-z", "--name-only").fields


def _nested_repositories(worktree: Checkout) -> list[str]:
    found = [f"submodule {name}" for name in storage.names_in(f"{worktree.git_dir}/modules")]
    for folder, subfolders, files in os.walk(worktree.root):
        is_bare = "HEAD" in files and {"objects", "refs"} <= set(subfolders)
        if folder != worktree.root and (".git" in subfolders or ".git" in files or is_bare):
            found.append(os.path.relpath(folder, worktree.root))
            subfolders.clear()
    return found
