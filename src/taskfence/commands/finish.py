"""`finish`: removing a worktree that holds nothing that exists nowhere else."""

import os

from taskfence.core.cleanup import reasons_to_keep
from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.core.tasks import Task
from taskfence.core.text import composed, listed, paragraphs
from taskfence.errors import TaskfenceError, refused
from taskfence.git import objects, worktrees
from taskfence.git.checkout import Checkout, checkout_at, require_checkout
from taskfence.git.worktree_contents import inventory, own_tips, stranded_tips
from taskfence.guards.git.task_commits import follow_rename
from taskfence.guards.ignored import IgnoredFiles
from taskfence.install.clients import CLIENTS
from taskfence.install.worktree import is_equipment
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, transact
from taskfence.tasks import branches, checks, included_files, record_changes, running
from taskfence.tasks.context import Context
from taskfence.tasks.task_worktrees import (
    find_or_forget,
    is_bound,
    require_writable,
    rescue,
    usual_path,
    worktree_lock,
)

_CLIENT_FOLDERS = {os.path.dirname(client.settings) for client in CLIENTS}
_CLIENT_SETTINGS = {client.settings for client in CLIENTS}
_MOST_KEPT_ITEMS = 200
_KEPT = {
    "modified_files": "modified or staged",
    "untracked_files": "untracked",
    "ignored_files": "ignored, and not `disposable` in project.toml",
    "hidden_edits": "edited behind assume-unchanged or skip-worktree",
    "unmerged_commits": "commits that the integration branch lacks",
    "operation_in_progress": "paused",
    "nested_repository": "a repository of its own",
    "worktree_locked": "locked with `git worktree lock`",
}


def finish(context: Context, task_id: str) -> Outcome:
    # The command may be run from inside the worktree that it removes.
    main = _main_checkout(context.checkout)
    ledger_ref.require_writable(main)
    with worktree_lock(main, composed(task_id)):
        state = latest(main)
        task = follow_rename(state, state.task(task_id))
        context.require(state, task, "finish")
        worktree, notes = find_or_forget(state, task, context.checkout)
        if worktree := worktree or _left_by_killed_start(state, task):
            notes += _remove(context, state, task, worktree, notes)
        elif notes and state.project.teardown:
            notes.append("Its teardown did not run, since it had no folder to run in.")
        transact(main, lambda draft: _record(context, draft, task.id))
    if not worktree and not notes:
        notes.append(f"Task {task.id} has no worktree here.")
    if objects.commit_id(state.git, f"refs/heads/{task.branch}"):
        notes.append(f"Branch {task.branch} stays.")
    if task.holds:
        notes.append(f"{task.owner} still holds the task.")
    hints = []
    if worktree and worktree.root == context.checkout.root:
        notes.append("This folder is gone.")
        hints.append(Hint("To leave it", ("cd", main.root)))
    data = {"task": task.id, "path": worktree.root if worktree else None, "notes": notes}
    return Outcome("removed", paragraphs(*notes), data, hints)


def _main_checkout(checkout: Checkout) -> Checkout:
    if checkout.main_root == checkout.common_dir:  # The repository is bare.
        return Checkout(checkout.common_dir, checkout.common_dir)
    return require_checkout(checkout.main_root)


def _left_by_killed_start(state: State, task: Task) -> Checkout | None:
    with worktrees.registry_lock(state.checkout):
        holder = worktrees.holder_of(state.checkout, task.branch)
    if holder and holder.root == usual_path(state, task) and not is_bound(state, holder):
        return holder
    return None


def _remove(
    context: Context, state: State, task: Task, worktree: Checkout, notes: list[str]
) -> list[str]:
    """Returns what was done. A refusal carries the `notes` so far."""
    require_writable(worktree.root)
    usage = worktrees.Usage(state.checkout, worktree.name)

    def require_removable() -> None:
        if usage.is_marked():
            again = Hint("When it has ended", context.own_argv("finish", task.id))
            text = paragraphs(f"a command is running in {worktree.root}.", *notes)
            details = {"task": task.id, "path": worktree.root, "notes": notes}
            raise refused(Reason("in_use", text, "in_use", details), again)
        if reasons := _reasons_to_keep(state, task, worktree):
            copied = {*included_files.copied_into(worktree), *_CLIENT_SETTINGS}
            ignored = (path for path in reasons.get("ignored_files", ()) if path in copied)
            last = [path for path in ignored if _main_lacks(state, path)]
            cause = [f"The main checkout has no {listed(last)} any more."] if last else []
            kept = _kept(task.id, worktree.root, [*notes, *cause], reasons)
            raise refused(kept, _way_to_finish(task, worktree, list(reasons)))

    if state.project.teardown:
        # A worktree that stays keeps its database. The lock is let go, as teardown may need it.
        with usage.exclusive():
            require_removable()
        _tear_down(context, state, task, worktree)
        notes = [*notes, "Its teardown has run."]
    with usage.exclusive():
        require_removable()
        rescued = rescue(state, task, stranded_tips(worktree.git))
        if guarded := context.guarded.at(worktree.root):  # A copy's original may have changed.
            IgnoredFiles(guarded).save_all(by="taskfence finish")
        worktrees.remove(state.checkout, worktree)
    return [f"Removed {worktree.root}, which held nothing that exists nowhere else.", *rescued]


def _tear_down(context: Context, state: State, task: Task, worktree: Checkout) -> None:
    runner = running.for_checks(state, worktree, context.progress, task.id)
    if failure := checks.tear_down(state, runner, context.progress):
        raise TaskfenceError(
            f"teardown failed, so {worktree.root} stays: {checks.describe_failure(failure)}",
            Hint(
                "Mend that, or `teardown` in .taskfence/project.toml, then",
                context.own_argv("finish", task.id),
            ),
        )


def _reasons_to_keep(state: State, task: Task, worktree: Checkout) -> dict[str, list[str]]:
    copies = included_files.spare_copies(worktree, state.checkout)

    def is_spare(path: str) -> bool:
        # The cheap tests come first, since a node_modules asks this for each of its files.
        may_be_equipment = os.path.dirname(path) in _CLIENT_FOLDERS
        if path in copies or any(each.left_behind(worktree.root, path) for each in CLIENTS):
            return True
        if path in _CLIENT_SETTINGS and _main_lacks(state, path):
            return False  # It may hold the only copy of the user's own settings.
        return may_be_equipment and is_equipment(worktree, path)

    branch_tip = objects.commit_id(state.git, f"refs/heads/{task.branch}")
    state.require_trunk()
    unmerged = branches.unmerged_work(state, task, [branch_tip, *own_tips(worktree.git)])
    contents = inventory(worktree, unmerged, is_spare)
    disposable = [state.tree.compile(text) for text in state.project.disposable]
    return reasons_to_keep(contents, disposable, state.sources.fold_case)


def _main_lacks(state: State, path: str) -> bool:
    main = checkout_at(state.checkout.main_root)  # A bare repository has none.
    return main is not None and not os.path.exists(f"{main.root}/{path}")


def _record(context: Context, draft: Draft, task_id: str) -> None:
    if record_changes.unbind_worktree(draft, draft.state.task(task_id)):
        draft.record("finish", context.name, task_id)


def _way_to_finish(task: Task, worktree: Checkout, reasons: list[str]) -> Hint:
    git = ("git", "-C", worktree.root)
    if reasons == ["worktree_locked"]:
        unlock = (*git, "worktree", "unlock", worktree.root)
        return Hint("If the lock has served its purpose", unlock)
    if reasons == ["unmerged_commits"]:
        log = (*git, "log", "--oneline", "-20")
        return Hint(f"Finish {task.id} once those are merged, or reset away. To see them", log)
    look = (*git, "status", "--ignored", "--untracked-files=normal")
    return Hint("Integrate, move or delete that, then finish again. To see it", look)


def _kept(task_id: str, root: str, notes: list[str], kept: dict[str, list[str]]) -> Reason:
    """`kept` is what removal would lose, by code. `notes` say what was repaired on the way."""
    rows = (f"- {_KEPT[code]}: {listed(items)}" for code, items in kept.items())
    text = paragraphs(f"kept {root}: it holds what exists nowhere else.", *notes, *rows)
    shown = {code: items[:_MOST_KEPT_ITEMS] for code, items in kept.items()}
    details = {"task": task_id, "path": root, "notes": notes, "kept": shown}
    return Reason(list(kept), text, "kept", details)
