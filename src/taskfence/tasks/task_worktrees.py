"""Finding a task's worktree after somebody moved or deleted it by hand."""

import os
from collections.abc import Iterator

from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.git.process import Git
from taskfence.git.worktree_contents import stranded_tips
from taskfence.store.state import State
from taskfence.system import storage


def usual_path(state: State, task: Task) -> str:
    top = state.checkout.main_root
    if top == state.checkout.common_dir:  # All that is inside a bare repository is a policy file.
        top = os.path.dirname(top)
    folder = os.path.join(top, os.path.expanduser(state.project.worktrees))
    return os.path.join(os.path.realpath(folder), task.id)


def turn_at(checkout: Checkout, task_id: str) -> storage.Lock:
    """Held to make or remove the task's worktree."""
    return storage.Lock(checkout.local(f"turns/{storage.file_name(task_id)}"))


def is_bound(state: State, worktree: Checkout) -> bool:
    clone = state.sources.clone
    return any(task.worktree_name(clone) == worktree.name for task in state.tasks.values())


def last_known_path(state: State, task: Task) -> str:
    """Where the task's worktree is, or was. Nothing if it has none in this clone."""
    binding = task.record.get("worktrees", {}).get(state.sources.clone)
    return (state.checkout.worktree_root(binding["name"]) or binding["path"]) if binding else ""


def find(state: State, task: Task, here: Checkout) -> tuple[Checkout | None, list[str]]:
    """The worktree if it can be found, and what was repaired to find it."""
    checkout, name = state.checkout, task.worktree_name(state.sources.clone)
    if not name or checkout.has_worktree(name):
        return checkout.worktree(name), []
    if not os.path.isdir(checkout.admin_folder(name)):
        return None, []
    lost = last_known_path(state, task)
    if storage.names_in(lost) and not os.path.lexists(f"{lost}/.git"):
        checkout.git.attempt("worktree", "repair")
    elif moved := next(_places_moved_to(state, task, here), None):
        checkout.git.run("worktree", "repair", moved)
    if found := checkout.worktree(name):
        return found, [f"Its worktree was moved or damaged by hand; repaired it, at {found.root}."]
    return None, []


def locate(state: State, task: Task, here: Checkout) -> tuple[Checkout | None, list[str]]:
    """As `find`, and git forgets a worktree that is gone, once its commits and index are safe."""
    worktree, notes = find(state, task, here)
    lost = last_known_path(state, task)
    if worktree or not lost:
        return worktree, notes
    notes = [f"Its worktree {lost} is gone. If it was moved, the files there are untouched."]
    admin = state.checkout.admin_folder(task.worktree_name(state.sources.clone))
    if os.path.exists(f"{admin}/gitdir"):
        _require_nothing_pinned(admin, lost)
        git = Git(admin)
        notes += rescue(state, task, [*stranded_tips(git), *_staged_as_commit(git)])
        _unregister(git)
    return None, notes


def rescue(state: State, task: Task, tips: list[str]) -> list[str]:
    """Give a branch to each commit that only a worktree knew of. Returns the note that says so."""
    names = {f"rescued/{task.id}-{tip[:8]}": tip for tip in tips}
    if not names:
        return []
    updates = "".join(f"update refs/heads/{name} {tip}\n" for name, tip in names.items())
    state.git.run("update-ref", "--stdin", stdin=updates.encode())
    return [f"What was staged or committed only there is now on {listed(list(names))}."]


def _places_moved_to(state: State, task: Task, here: Checkout) -> Iterator[str]:
    name, main = task.worktree_name(state.sources.clone), state.checkout.main_root
    admin, usual = state.checkout.admin_folder(name), usual_path(state, task)
    # When the whole repository has moved, the worktree points at a git directory that is gone.
    pointer = storage.read_line(f"{usual}/.git")
    if pointer.endswith(f"/worktrees/{name}") and checkout_at(usual) is None:
        yield usual
    parents = map(os.path.dirname, (last_known_path(state, task), usual, main))
    for folder in (here.root, main, *parents):
        for entry in ("", *storage.names_in(folder)):
            found = checkout_at(os.path.realpath(f"{folder}/{entry}"))
            if found and found.git_dir == admin:
                yield found.root


def _require_nothing_pinned(admin: str, lost: str) -> None:
    if storage.names_in(f"{admin}/modules"):
        pinned, otherwise = "submodules", f"If it was deleted, move {admin}/modules elsewhere."
    elif os.path.exists(f"{admin}/locked"):
        unlock = command("git", "worktree", "unlock", lost)
        pinned, otherwise = "a lock", step("If it was deleted", unlock)
    else:
        return
    repair = step("If it was moved, run this in its new place", "git worktree repair")
    raise TaskfenceError(
        f"{lost} is gone, but git keeps {pinned} for it.", f"{repair}\n{otherwise}"
    )


def _staged_as_commit(admin: Git) -> list[str]:
    head, staged = objects.commit_id(admin, "HEAD"), admin.attempt("write-tree")
    is_readable = head and staged.code == 0 and os.path.exists(f"{admin.folder}/index")
    if not is_readable or not objects.changed_paths(admin, head, staged.text):
        return []
    author, message = objects.as_taskfence(admin), "Staged in a lost worktree\n"
    return [objects.write_commit(author, staged.text, [head], message, "--no-gpg-sign")]


def _unregister(admin: Git) -> None:
    """Free the branch and the path. The rest waits for `git gc`: were git to reuse the name, a
    folder that was only moved would share its index with the new worktree."""
    if head := objects.commit_id(admin, "HEAD"):
        admin.run("update-ref", "--no-deref", "HEAD", head)
    storage.remove(f"{admin.folder}/gitdir")
