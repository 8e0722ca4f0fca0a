"""`start`: a branch and a worktree for a task."""

import os
from contextlib import ExitStack, suppress

from taskfence.core.errors import TaskfenceError
from taskfence.core.tasks import Task
from taskfence.core.text import command, counted, step
from taskfence.repo import (
    branches,
    ledger_ref,
    lock_files,
    objects,
    storage,
    working_tree,
    worktrees,
)
from taskfence.repo.checkout import Checkout
from taskfence.repo.git import Git
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, latest, remote_of, transact
from taskfence.workflows import checks, custody
from taskfence.workflows.claim import Claim, naming_undone_on_failure
from taskfence.workflows.context import Context, Outcome, paragraphs, require_live
from taskfence.workflows.flag_tasks import Flags
from taskfence.workflows.install.worktree import equip, exclude_worktrees
from taskfence.workflows.recover import require_prerequisites
from taskfence.workflows.worktree_repair import locate, worktrees_folder


def start(context: Context, task_id: str, revision: str) -> Outcome:
    checkout = context.checkout
    ledger_ref.require_writable(checkout)
    one_at_a_time = storage.Lock(checkout.local(f"starting/{storage.file_name(task_id)}"))
    # The claim is written last, so that a failure has only files to undo.
    with naming_undone_on_failure(context), one_at_a_time, ExitStack() as undo:
        state = latest(checkout)
        task = state.task(task_id)
        _claim_for(context, state, task)
        chosen = objects.require_commit(state.git, revision) if revision else ""
        worktree, notes = locate(state, task)
        is_new = worktree is None
        worktree = worktree or _make_worktree(state, task, chosen, undo, notes)
        notes += equip(checkout, worktree)
        if is_new:
            _run_setup(context, state, worktree)
        base = (
            task.record.get("base")
            or chosen
            or objects.merge_base(worktree.git, "HEAD", state.trunk)
        )

        def decide(draft: Draft) -> Claim | None:
            current = draft.state.task(task_id)
            if claim := _claim_for(context, draft.state, current):
                claim.write(draft)
            recorded = current.record.get("worktrees", {}).get(draft.clone)
            if recorded != {"name": worktree.name, "path": worktree.root}:
                custody.bind_worktree(draft, current, worktree, base)
                draft.record(
                    "start",
                    claim.owner if claim else context.name,
                    task.id,
                    base=base,
                    claimed=bool(claim),
                )
            return claim

        claim = transact(checkout, decide)
        undo.pop_all()
    if claim:
        claim.bind_conversation()
    elif not task.owner:
        notes.append(
            step(
                "Nobody holds the task yet. Whoever is to do it runs",
                command("taskfence", "claim", task.id),
            )
        )
    if chosen and chosen != base:
        notes.append(f"The task had been started from {base[:12]}, so --from was not used.")
    branch = objects.current_branch(worktree.git) or task.branch
    how = step(
        "To work there, or to launch an agent there",
        command("cd", worktree.root),
        command("taskfence", "run", task.id, "--", "claude"),
    )
    text = paragraphs(
        f"Task {task.id} has the worktree {worktree.root}, on branch {branch}.", *notes, how
    )
    data = {"task": task.id, "path": worktree.root, "branch": branch, "base": base, "notes": notes}
    return Outcome(
        "started" if claim else "prepared",
        text,
        data | {"owner": claim.owner if claim else task.owner or None},
    )


def _claim_for(context: Context, state: State, task: Task) -> Claim | None:
    """The integrator only prepares a task that is open or somebody else's."""
    is_theirs = context.name in (task.owner, task.record.get("offered_to"))
    if is_theirs or not context.actor.is_integrator:
        return Claim(context, state, task.id, Flags())
    require_live(task)
    require_prerequisites(state, task)
    return None


def _make_worktree(
    state: State, task: Task, chosen: str, undo: ExitStack, notes: list[str]
) -> Checkout:
    checkout, trunk = state.checkout, state.require_trunk()
    path = os.path.join(worktrees_folder(state), task.id)
    if remote := remote_of(state):
        remote.fetch(f"refs/heads/{task.branch}")
    # Git cannot add two worktrees at once: each reads the other's half-written files.
    with storage.Lock(checkout.local("worktrees.lock")):
        worktrees.discard_unfinished(checkout, path)
        if holder := worktrees.holder_of(checkout, task.branch):
            return _adoptable(state, task, holder)
        if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
            raise TaskfenceError(
                f"{path} is in the way.", "Move it aside, then start the task again."
            )
        _place_branch(state, task, chosen or trunk, undo)
        exclude_worktrees(checkout, state.project.worktrees)
        undo.callback(_remove_if_empty, os.path.dirname(path))
        undo.callback(worktrees.discard_unfinished, checkout, path)
        worktree = worktrees.add(checkout, path, task.branch)
        undo.callback(worktrees.discard, checkout, worktree.name, worktree.root)
    if checkout.main_root != checkout.common_dir and (
        dirty := working_tree.dirty_paths(Git(checkout.main_root))
    ):
        notes.append(
            f"The main checkout's uncommitted edits ({counted(len(dirty), 'file')}) did not "
            "come along."
        )
    return worktree


def _adoptable(state: State, task: Task, holder: Checkout) -> Checkout:
    """A killed `start` leaves a worktree that is whole and bound to nothing."""
    if holder.name and not any(
        other.worktree_name(state.sources.clone) == holder.name for other in state.tasks.values()
    ):
        return holder
    raise TaskfenceError(
        f"branch {task.branch} is checked out in {holder.root}.",
        step(
            "Switch that checkout away, then try again",
            command("git", "-C", holder.root, "switch", state.sources.branch),
        ),
    )


def _place_branch(state: State, task: Task, fresh_start: str, undo: ExitStack) -> None:
    """A branch that exists, here or on the remote, keeps its work."""
    git, ref = state.git, f"refs/heads/{task.branch}"
    lock_files.require_absent([f"{state.checkout.common_dir}/{ref}.lock"])
    local = objects.commit_id(git, ref)
    wanted = branches.tip_of(state, task, acting_here=True) or fresh_start
    if wanted != local:
        git.run("update-ref", "--create-reflog", "-m", "taskfence start", ref, wanted, local)
    if not local:
        undo.callback(git.attempt, "update-ref", "-d", ref, wanted)


def _run_setup(context: Context, state: State, worktree: Checkout) -> None:
    project = state.project
    results = checks.run_checks(
        project.setup, worktree.root, project.check_timeout, context.progress
    )
    if failure := checks.first_failure(results):
        raise TaskfenceError(
            f"setup failed, so nothing was started: {checks.describe_failure(failure)}",
            "Mend that, or `setup` in .taskfence/project.toml, then start the task again.",
        )


def _remove_if_empty(folder: str) -> None:
    with suppress(OSError):
        os.rmdir(folder)
