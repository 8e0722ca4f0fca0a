"""Finding a task's worktree after somebody moved or deleted it by hand."""

import os

from taskfence.core.errors import TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import command, step
from taskfence.repo import branches, objects, storage, worktrees
from taskfence.repo.checkout import Checkout
from taskfence.repo.git import Git
from taskfence.repo.state import State


def worktrees_folder(state: State) -> str:
    return os.path.realpath(
        os.path.join(state.checkout.main_root, os.path.expanduser(state.project.worktrees))
    )


def find(state: State, task: Task) -> tuple[Checkout | None, list[str]]:
    """The worktree if it can be found, and what was repaired to find it."""
    checkout, name = state.checkout, task.worktree_name(state.sources.clone)
    if not name or checkout.has_worktree(name):
        return checkout.worktree(name), []
    lost = task.record["worktrees"][state.sources.clone]["path"]
    if os.path.isdir(lost) and checkout.worktree_root(name) == lost:
        checkout.git.attempt("worktree", "repair")  # Only its .git file is gone.
    main = checkout.main_root
    near = [
        checkout.root,
        os.path.dirname(lost),
        worktrees_folder(state),
        main,
        os.path.dirname(main),
    ]
    if found := checkout.worktree(name) or worktrees.find_moved(checkout, name, near):
        return found, [
            f"Its worktree had been moved or damaged by hand; repaired it, at {found.root}."
        ]
    return None, []


def locate(state: State, task: Task) -> tuple[Checkout | None, list[str]]:
    """As `find`, and git forgets a worktree that is gone, once its commits and index are safe."""
    worktree, notes = find(state, task)
    binding = task.record.get("worktrees", {}).get(state.sources.clone)
    if worktree or not binding:
        return worktree, notes
    notes.append(f"Its worktree {binding['path']} is gone, moved or deleted by hand.")
    admin = f"{state.checkout.common_dir}/worktrees/{binding['name']}"
    if os.path.isdir(admin):
        if os.path.exists(f"{admin}/locked") or storage.names_in(f"{admin}/modules"):
            raise TaskfenceError(
                f"{binding['path']} is gone, but git keeps a lock or submodules for it in {admin}.",
                step(
                    "If it was moved, tell git where to",
                    command("git", "worktree", "repair") + " NEW_PATH",
                ),
            )
        notes += _rescue(state, task, Git(admin))
        worktrees.discard(state.checkout, binding["name"], "")
    return None, notes


def _rescue(state: State, task: Task, admin: Git) -> list[str]:
    """Give a branch to what only the lost worktree knew: a detached HEAD, or staged files."""
    head = objects.commit_id(admin, "HEAD")
    tip = head
    staged = admin.attempt("write-tree")
    if (
        head
        and staged.code == 0
        and os.path.exists(f"{admin.folder}/index")
        and objects.changed_paths(admin, head, staged.text)
    ):
        tip = objects.write_commit(
            objects.as_taskfence(admin),
            staged.text,
            [head],
            "Staged in a lost worktree\n",
            "--no-gpg-sign",
        )
    if (
        not tip
        or (tip == head and objects.current_branch(admin))
        or branches.is_merged(state.git, state.trunk, tip)
    ):
        return []
    branch = f"rescued/{task.id}-{tip[:8]}"
    state.git.run("branch", "--force", branch, tip)
    return [f"What was staged or committed only there is now on branch {branch}."]
