"""Where a task's work is, and whether the integration branch has it."""

from collections.abc import Iterable

from taskfence.core import layout
from taskfence.core.hints import Hint
from taskfence.core.records import Proposal
from taskfence.core.tasks import Task
from taskfence.core.value import Value
from taskfence.errors import TaskfenceError
from taskfence.git import history, objects, refs, working_tree, worktrees
from taskfence.guards.git.task_commits import Foundation, branch_refs, claimed_by, follow_rename
from taskfence.store.state import State


class TaskTip(Value):
    """A task's newest commit. Work done directly on the integration branch has no `branch`."""

    tip: str
    branch: str = ""


def tip_of(state: State, task: Task, acting_here: bool = False) -> str:
    """The newest commit of the task's branch, or nothing if it has none.

    The remote's copy wins if it is ahead of the local one, or if another machine holds the task.
    """
    git, (ref, tracking_ref) = state.git, branch_refs(state, task)
    found = refs.values(git, ref, tracking_ref)
    if ref not in found and (renamed := follow_rename(state, task)).branch != task.branch:
        ref, tracking_ref = branch_refs(state, renamed)
        found = refs.values(git, ref, tracking_ref)
    local, remote = found.get(ref, ""), found.get(tracking_ref, "")
    if not local or not remote or local == remote:
        return local or remote
    if not acting_here and is_held_elsewhere(state, task):
        return remote
    if not objects.is_ancestor(git, local, remote):
        return local
    dropped_on_purpose = remote in refs.earlier_values(git, ref)
    return local if dropped_on_purpose else remote


def is_held_elsewhere(state: State, task: Task) -> bool:
    return task.record.get("clone", state.sources.clone) != state.sources.clone


def work_of(state: State, task: Task) -> TaskTip:
    """What the task has committed: on its branch, or on whichever branch its checkout is on."""
    task = follow_rename(state, task)
    worktree, tip = state.worktree_of(task), tip_of(state, task, acting_here=True)
    if tip and not worktree:
        return TaskTip(tip, task.branch)
    git = (worktree or state.checkout).git
    head, current = objects.require_commit(git, "HEAD"), objects.current_branch(git)
    on_trunk = current == state.sources.branch
    if tip and (on_trunk or current == task.branch or head == tip):
        return TaskTip(tip, task.branch)
    if on_trunk:
        return TaskTip(state.trunk)
    holder = state.board.branch_holder(current)
    if current and (holder is None or holder.task == task.id):
        return TaskTip(head, current)
    switch = ("git", "-C", git.folder, "switch", "-c", f"{task.id}-{head[:7]}")
    raise TaskfenceError(
        f"{git.folder} is not on a branch of task {task.id}.",
        Hint("Put the work on one, then try again", switch),
    )


def name_detached_work(state: State, task: Task) -> bool:
    """Gives the task its branch if its worktree is detached, as clients make theirs."""
    worktree = state.worktree_of(task)
    if not worktree or objects.current_branch(worktree.git) or tip_of(state, task):
        return False
    if working_tree.operation_in_progress(worktree):
        return False
    history.start_branch(worktree.git, task.branch)
    return True


def starting_point(state: State, task: Task) -> str:
    """Where the integration branch stood when work on the task could begin."""
    git, record = state.git, task.record
    if base := history.existing_commit(git, record.get("base", "")):
        return base
    claimed_at = (
        "" if task.terms.owner else history.existing_commit(git, record.get("decided_on", ""))
    )
    contract = layout.task_file(task.id)
    return claimed_at or history.first_commit_touching(git, state.trunk, contract) or state.trunk


def own_changes(state: State, task: Task, old: str, new: str) -> list[str]:
    """The task's exclusive paths that differ between two commits."""
    return claimed_by(state, task, objects.changed_paths(state.git, old, new))


def uncommitted_work(state: State, task: Task) -> list[str]:
    """All that is dirty in the task's worktree, or else its own paths in this checkout."""
    if worktree := state.worktree_of(task):
        return list(working_tree.dirty_paths(worktree.git))
    return claimed_by(state, task, working_tree.dirty_paths(state.git))


def reverted_work(state: State, task: Task, fork: str) -> list[str]:
    """Paths whose changes up to `fork` were merged once and then taken out again.

    Git counts those commits as merged, so merging the branch anew would leave them out.
    """
    if fork == state.trunk or "base" not in task.record:
        return []
    base = starting_point(state, task)
    paths = own_changes(state, task, base, fork)
    return paths if history.all_as_before(state.git, paths, base, state.trunk) else []


def was_merged_by_hand(state: State, task: Task) -> bool:
    """Whether a task that has not ended did some work, all of which the integration branch has."""
    tip = tip_of(state, task)
    has_work = tip and own_changes(state, task, starting_point(state, task), tip)
    return bool(has_work) and is_merged(state, task, tip)


def is_merged(state: State, task: Task, tip: str) -> bool:
    """Whether the integration branch has the task's own work up to `tip`, squashed or not."""
    if history.is_merged(state.git, state.trunk, tip, Foundation(state, task, tip).commits):
        return True
    proposal = merged_proposal(state, task)
    return proposal is not None and proposal["work"] == tip


def unmerged_work(state: State, task: Task, tips: Iterable[str]) -> list[str]:
    """One line for each of the task's own commits whose work the integration branch lacks."""
    lines = (
        line
        for tip in dict.fromkeys(tips)
        if tip and not is_merged(state, task, tip)
        for line in history.commit_lines(
            state.git, tip, [state.trunk, *Foundation(state, task, tip).commits]
        )
    )
    return list(dict.fromkeys(lines))


def work_since_integration(state: State, task: Task, tip: str) -> list[str]:
    """As `unmerged_work`, without the commits that went in, which a squash leaves unmerged."""
    integration = task.record.get("integration")
    work = history.existing_commit(state.git, integration["work"]) if integration else ""
    landed = history.commit_lines(state.git, work, [state.trunk]) if work else []
    later = [line for line in unmerged_work(state, task, [tip]) if line not in landed]
    merges = history.commit_lines(state.git, tip, [state.trunk], "--merges") if later else []
    return [line for line in later if line not in merges] or later  # Or a merge holds the work.


def merged_proposal(state: State, task: Task) -> Proposal | None:
    """What `integrate --to` made of the task, if the integration branch has that."""
    proposal = task.record.get("proposal")
    commit = history.existing_commit(state.git, proposal["commit"]) if proposal else ""
    return proposal if commit and history.is_merged(state.git, state.trunk, commit) else None


def delivered_tip(state: State, task: Task) -> str:
    """The commit that the task's package names, if this clone has it."""
    package = task.record.get("package")
    return history.existing_commit(state.git, package["tip"]) if package else ""


def trunk_contains(state: State, task: Task) -> bool:
    """Whether an integrated task's work is at the integration tip, and was not taken out again."""
    git, integration = state.git, task.record.get("integration")
    if task.state != "integrated":
        return False
    if integration is None:
        # Only `done/` says so. Review may have added commits between delivery and merge.
        tips = {delivered_tip(state, task), tip_of(state, task)} - {""}
        return not tips or any(is_merged(state, task, tip) for tip in tips)
    if not task.in_done:
        contract_was_moved = integration["how"] == "integrate" and state.sources.contracts_tree
        landed = history.existing_commit(git, integration["commit"])
        if contract_was_moved or not landed or not objects.is_ancestor(git, landed, state.trunk):
            return False
    return not history.was_undone(git, integration["base"], integration["work"], state.trunk)


def trunk_checkout(state: State) -> tuple[str, list[tuple[str, ...]]]:
    """Where to commit to the integration branch, and the switch that this takes, if any."""
    root, branch = state.checkout.main_root, state.sources.branch
    if holder := worktrees.holder_of(state.checkout, branch):
        return holder.root, []
    return root, [("git", "-C", root, "switch", branch)]


def move_on_trunk(state: State, source: str, target: str, message: str) -> list[tuple[str, ...]]:
    """The commands that move a file on the integration branch, from any folder."""
    root, switch = trunk_checkout(state)
    return [
        *switch,
        ("mkdir", "-p", f"{root}/{target.rpartition('/')[0]}"),
        ("git", "-C", root, "mv", source, target),
        ("git", "-C", root, "commit", "-m", message, source, target),
    ]


def git_in_worktree(state: State, task: Task) -> tuple[str, ...]:
    """Git for the task's owner, aimed at its worktree if that is on this machine."""
    worktree = state.worktree_of(task)
    return ("git", "-C", worktree.root) if worktree else ("git",)
