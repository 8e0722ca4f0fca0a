"""`finish`: removing a worktree that holds nothing that exists nowhere else."""

from taskfence.core.cleanup import reasons_to_keep
from taskfence.core.errors import Refused
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, step
from taskfence.repo import ledger_ref, objects, worktrees
from taskfence.repo.checkout import Checkout, require_checkout
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, latest, transact
from taskfence.repo.worktree_contents import inventory
from taskfence.workflows.context import Context, Outcome, paragraphs
from taskfence.workflows.install.worktree import is_equipment
from taskfence.workflows.worktree_repair import locate

_REASONS = {
    "modified_files": "modified or staged",
    "untracked_files": "untracked",
    "ignored_files": "ignored, and not `disposable` in project.toml",
    "hidden_edits": "edited behind assume-unchanged or skip-worktree",
    "unmerged_commits": "commits that the integration branch lacks",
    "operation_in_progress": "paused",
    "nested_repository": "a repository of its own",
    "worktree_locked": "locked",
}
_MOST_ITEMS = 200


def finish(context: Context, task_id: str) -> Outcome:
    # The command may be run from inside the worktree that it removes.
    outside = _another_checkout(context.checkout)
    ledger_ref.require_writable(outside)
    state = latest(outside)
    task = state.task(task_id)
    if task.holds:
        context.require_owner(task, "remove its worktree")
    worktree, notes = locate(state, task)
    if worktree:
        _remove(state, task, worktree, notes)
        notes.append(f"Removed {worktree.root}, which held nothing that exists nowhere else.")

    def decide(draft: Draft) -> None:
        if draft.state.task(task_id).record.get("worktrees", {}).pop(state.sources.clone, None):
            draft.record("finish", context.name, task.id)

    transact(outside, decide)
    if objects.commit_id(state.git, f"refs/heads/{task.branch}"):
        notes.append(f"Branch {task.branch} stays.")
    text = paragraphs(*notes) or f"Task {task.id} has no worktree here."
    return Outcome(
        "removed",
        text,
        {"task": task.id, "path": worktree.root if worktree else None, "notes": notes},
    )


def _remove(state: State, task: Task, worktree: Checkout, notes: list[str]) -> None:
    details = {"task": task.id, "path": worktree.root, "notes": notes}
    with worktrees.use_lock(state.checkout, worktree.name, shared=False) as lock:
        if lock.busy:
            again = step("When it has ended", command("taskfence", "finish", task.id))
            raise Refused(
                f"a command is running in {worktree.root}.\n{again}",
                "in_use",
                status="in_use",
                **details,
            )
        branch_tip = objects.commit_id(state.git, f"refs/heads/{task.branch}")
        contents = inventory(
            worktree, state.require_trunk(), branch_tip, lambda path: is_equipment(worktree, path)
        )
        disposable = [state.tree.compile(text) for text in state.project.disposable]
        if keep := reasons_to_keep(contents, disposable, state.sources.fold_case):
            lines = [f"- {_REASONS[reason]}: {listed(items)}" for reason, items in keep.items()]
            look = step(
                "Integrate, move or delete that, then finish again. To see it",
                command("git", "-C", worktree.root, "status", "--ignored"),
            )
            headline = f"kept {worktree.root}: it holds what exists nowhere else."
            kept = {reason: items[:_MOST_ITEMS] for reason, items in keep.items()}
            raise Refused(
                paragraphs(headline, *notes, *lines, look),
                *keep,
                status="kept",
                kept=kept,
                **details,
            )
        state.git.run("worktree", "remove", worktree.root)


def _another_checkout(checkout: Checkout) -> Checkout:
    is_bare = checkout.main_root == checkout.common_dir
    return (
        Checkout(checkout.common_dir, checkout.common_dir)
        if is_bare
        else require_checkout(checkout.main_root)
    )
