"""`finish`: removing a worktree that holds nothing that exists nowhere else."""

import os

from taskfence.core.cleanup import reasons_to_keep
from taskfence.core.tasks import Task
from taskfence.core.text import command, composed, listed, paragraphs, step
from taskfence.errors import Refused
from taskfence.git import objects, worktrees
from taskfence.git.checkout import Checkout, require_checkout
from taskfence.git.worktree_contents import inventory, stranded_tips
from taskfence.install.clients import CLIENTS
from taskfence.install.worktree import is_equipment
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.transactions import Draft, latest, transact
from taskfence.store.state import State
from taskfence.tasks import record_changes
from taskfence.tasks.context import Context
from taskfence.tasks.task_worktrees import is_bound, locate, rescue, turn_at, usual_path

_REASONS = {
    "modified_files": "modified or staged",
    "untracked_files": "untracked",
    "ignored_files": "ignored, and not `disposable` in project.toml",
    "hidden_edits": "edited behind assume-unchanged or skip-worktree",
    "unmerged_commits": "commits that the integration branch lacks",
    "operation_in_progress": "paused",
    "nested_repository": "a repository of its own",
    "worktree_locked": "locked with `git worktree lock`",
}
_CLIENT_FOLDERS = {os.path.dirname(client.settings) for client in CLIENTS}
_MOST_ITEMS = 200


def finish(context: Context, task_id: str) -> Outcome:
    # The command may be run from inside the worktree that it removes.
    main = _main_checkout(context.checkout)
    ledger_ref.require_writable(main)
    with turn_at(main, composed(task_id)):
        state = latest(main)
        task = state.task(task_id)
        context.require(state, task, "finish")
        worktree, notes = locate(state, task, context.checkout)
        if worktree := worktree or _left_by_killed_start(state, task):
            notes += _remove(state, task, worktree, notes)
        transact(main, lambda draft: _record(context, draft, task.id))
    if not worktree and not notes:
        notes.append(f"Task {task.id} has no worktree here.")
    if objects.commit_id(state.git, f"refs/heads/{task.branch}"):
        notes.append(f"Branch {task.branch} stays.")
    if task.holds:
        notes.append(f"{task.owner} still holds the task.")
    if worktree and worktree.root == context.checkout.root:
        notes.append(step("This folder is gone. To leave it", command("cd", main.root)))
    data = {"task": task.id, "path": worktree.root if worktree else None, "notes": notes}
    return Outcome("removed", paragraphs(*notes), data)


def _main_checkout(checkout: Checkout) -> Checkout:
    if checkout.main_root == checkout.common_dir:  # The repository is bare.
        return Checkout(checkout.common_dir, checkout.common_dir)
    return require_checkout(checkout.main_root)


def _left_by_killed_start(state: State, task: Task) -> Checkout | None:
    with worktrees.registry(state.checkout):
        holder = worktrees.holder_of(state.checkout, task.branch)
    if holder and holder.root == usual_path(state, task) and not is_bound(state, holder):
        return holder
    return None


def _remove(state: State, task: Task, worktree: Checkout, notes: list[str]) -> list[str]:
    """Returns what was done. A refusal carries the `notes` so far."""
    usage = worktrees.Usage(state.checkout, worktree.name)
    with usage.frozen():
        if usage.is_marked():
            raise _in_use(task, worktree, notes)
        if reasons := _reasons_to_keep(state, task, worktree):
            raise _kept(task, worktree, notes, reasons)
        rescued = rescue(state, task, stranded_tips(worktree.git))
        state.git.run("worktree", "remove", worktree.root)
    return [f"Removed {worktree.root}, which held nothing that exists nowhere else.", *rescued]


def _reasons_to_keep(state: State, task: Task, worktree: Checkout) -> dict[str, list[str]]:
    def is_spare(path: str) -> bool:
        # The first test spares the second for each of the files in a node_modules.
        return os.path.dirname(path) in _CLIENT_FOLDERS and is_equipment(worktree, path)

    branch_tip = objects.commit_id(state.git, f"refs/heads/{task.branch}")
    contents = inventory(worktree, state.require_trunk(), branch_tip, is_spare)
    disposable = [state.tree.compile(text) for text in state.project.disposable]
    return reasons_to_keep(contents, disposable, state.sources.fold_case)


def _record(context: Context, draft: Draft, task_id: str) -> None:
    if record_changes.unbind_worktree(draft, draft.state.task(task_id)):
        draft.record("finish", context.name, task_id)


def _in_use(task: Task, worktree: Checkout, notes: list[str]) -> Refused:
    again = step("When it has ended", command("taskfence", "finish", task.id))
    message = paragraphs(f"a command is running in {worktree.root}.", *notes, again)
    return Refused(
        message, "in_use", status="in_use", task=task.id, path=worktree.root, notes=notes
    )


def _kept(
    task: Task, worktree: Checkout, notes: list[str], reasons: dict[str, list[str]]
) -> Refused:
    message = paragraphs(
        f"kept {worktree.root}: it holds what exists nowhere else.",
        *notes,
        *(f"- {_REASONS[reason]}: {listed(items)}" for reason, items in reasons.items()),
        _way_to_finish(task, worktree, list(reasons)),
    )
    kept = {reason: items[:_MOST_ITEMS] for reason, items in reasons.items()}
    return Refused(
        message, *reasons, status="kept", task=task.id, path=worktree.root, kept=kept, notes=notes
    )


def _way_to_finish(task: Task, worktree: Checkout, reasons: list[str]) -> str:
    git = ("git", "-C", worktree.root)
    if reasons == ["worktree_locked"]:
        unlock = command(*git, "worktree", "unlock", worktree.root)
        return step("If the lock has served its purpose", unlock)
    if reasons == ["unmerged_commits"]:
        log = command(*git, "log", "--oneline", "-20")
        return step(f"Finish {task.id} once those are merged, or reset away. To see them", log)
    look = command(*git, "status", "--ignored", "--untracked-files=normal")
    return step("Integrate, move or delete that, then finish again. To see it", look)
