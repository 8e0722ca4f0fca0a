"""Finding a task's worktree, also if it was moved or deleted, and bringing it up to date."""

import os
from collections.abc import Iterator
from contextlib import suppress

from taskfence.core.hints import Hint
from taskfence.core.tasks import Task
from taskfence.core.text import BLANK, listed
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import objects, refs, working_tree, worktrees
from taskfence.git.checkout import Checkout, checkout_at, head_of
from taskfence.git.fast_forward import LocalBranch, Moved
from taskfence.git.process import Git
from taskfence.git.suggestions import Suggestions
from taskfence.git.worktree_contents import commit_staged, stranded_tips
from taskfence.store.state import State
from taskfence.store.transactions import remote_of
from taskfence.system import confinement, storage
from taskfence.system.paths import resolved


def worktrees_folder(state: State) -> str:
    top = state.checkout.main_root
    if top == state.checkout.common_dir:  # All that is inside a bare repository is a policy file.
        top = os.path.dirname(top)
    return resolved(os.path.join(top, os.path.expanduser(state.project.worktrees)))


def usual_path(state: State, task: Task) -> str:
    return os.path.join(worktrees_folder(state), task.id)


def require_writable(path: str) -> None:
    """Git would otherwise fail half way, and forget a worktree whose files it could not remove."""
    if confinement.is_read_only(path):
        raise TaskfenceError(
            f"{path} is read-only here, as it is for a confined command.",
            "Run this outside `taskfence run`, or ask the integrator to.",
        )


def worktree_lock(checkout: Checkout, task_id: str) -> storage.Lock:
    """Held to make or remove the task's worktree."""
    return storage.Lock(checkout.local(f"turns/{storage.file_name(task_id)}"))


def is_bound(state: State, worktree: Checkout) -> bool:
    clone = state.sources.clone
    return any(task.worktree_name(clone) == worktree.name for task in state.tasks.values())


def last_known_path(state: State, task: Task) -> str:
    """Where the task's worktree is, or was. Nothing if it has none in this clone."""
    binding = task.record.get("worktrees", {}).get(state.sources.clone)
    return (state.checkout.worktree_root(binding["name"]) or binding["path"]) if binding else ""


def find_and_repair(state: State, task: Task, here: Checkout) -> tuple[Checkout | None, list[str]]:
    """The worktree if it can be found, and what was repaired to find it."""
    checkout, name = state.checkout, task.worktree_name(state.sources.clone)
    if not name or checkout.has_worktree(name):
        return checkout.worktree(name), []
    if not os.path.isdir(checkout.admin_folder(name)):
        return None, []
    lost = last_known_path(state, task)
    if storage.names_in(lost) and not os.path.lexists(f"{lost}/.git"):
        worktrees.restore_git_files(checkout)
    elif moved := next(_places_moved_to(state, task, here), None):
        worktrees.reconnect(checkout, moved)
    if found := checkout.worktree(name):
        return found, [f"Its worktree was moved or damaged by hand; repaired it, at {found.root}."]
    return None, []


def find_or_forget(state: State, task: Task, here: Checkout) -> tuple[Checkout | None, list[str]]:
    """As `find_and_repair`. Git forgets one that is gone, once its commits and index are safe."""
    worktree, notes = find_and_repair(state, task, here)
    lost = last_known_path(state, task)
    if worktree or not lost:
        return worktree, notes
    notes = [f"Its worktree {lost} is gone. If it was moved, the files there are untouched."]
    admin = state.checkout.admin_folder(task.worktree_name(state.sources.clone))
    if os.path.exists(f"{admin}/gitdir"):
        _require_no_lock_or_submodule(admin, lost)
        git = Git(admin)
        notes += rescue(state, task, [*stranded_tips(git), commit_staged(git)])
        worktrees.unregister(git)
    return None, notes


def catch_up(
    state: State, task: Task, worktree: Checkout, here: str
) -> tuple[list[str], list[Hint]]:
    """Takes in what other machines pushed. Returns notes, and hints if that is left to do."""
    if not (remote := remote_of(state)):
        return [], []
    git, ref, suggest = worktree.git, refs.HEADS + task.branch, Suggestions(worktree, here)
    pull = suggest.git("pull", "--no-rebase", remote.name, task.branch)
    try:
        theirs = remote.fetch(ref).get(ref, "")
    except TaskfenceError as failure:  # The claim stands all the same.
        return [f"Its worktree may be behind: {failure.cause}"], [Hint("To catch up", pull)]
    branch, head = head_of(worktree)
    if not remote.is_news(theirs, ref, head):
        return [], []
    news = f"commits that {remote.name} has on {task.branch}"
    if branch == task.branch:
        with suppress(Moved, Refused, TaskfenceError):
            LocalBranch(worktree, branch, [head]).advance(theirs, is_fetched=True)
            return [f"Its worktree now has the {news}."], []
    incoming, dirty = set(objects.changed_paths(git, head, theirs)), working_tree.dirty_paths(git)
    unstaged = [path for path, code in dirty.items() if path in incoming and code[1] != " "]
    steps = [suggest.add(unstaged)] if unstaged else []
    if unstaged or any(code[0] not in " ?" for code in dirty.values()):
        steps.append(suggest.git("commit", "-m", BLANK))
    hint = Hint("To merge them with the work there", *steps, pull)
    return [f"Its worktree lacks {news}, and cannot be fast-forwarded."], [hint]


def rescue(state: State, task: Task, tips: list[str]) -> list[str]:
    """Give a branch to each commit that only a worktree knew of. Returns the note that says so."""
    names = {f"rescued/{task.id}-{tip[:8]}": tip for tip in tips if tip}
    if not names:
        return []
    refs.set_branches(state.git, names)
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
            found = checkout_at(resolved(f"{folder}/{entry}"))
            if found and found.git_dir == admin:
                yield found.root


def _require_no_lock_or_submodule(admin: str, lost: str) -> None:
    repair = Hint("If it was moved, run this in its new place", ("git", "worktree", "repair"))
    if storage.names_in(f"{admin}/modules"):
        move = f"If it was deleted, move {admin}/modules elsewhere."
        raise TaskfenceError(f"{lost} is gone, but git keeps submodules for it.", repair, move)
    if os.path.exists(f"{admin}/locked"):
        unlock = Hint("If it was deleted", ("git", "worktree", "unlock", lost))
        raise TaskfenceError(f"{lost} is gone, but git keeps a lock for it.", repair, unlock)
