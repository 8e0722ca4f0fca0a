"""`start`: a branch and a worktree for a task."""

import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial

from taskfence.core.hints import Hint, taskfence
from taskfence.core.records import Stack
from taskfence.core.tasks import Task
from taskfence.core.text import composed, counted, listed, paragraphs
from taskfence.errors import TaskfenceError
from taskfence.git import lock_files, objects, refs, worktrees
from taskfence.git.checkout import Checkout, checkout_at, head_of
from taskfence.git.process import Git, GitError
from taskfence.git.working_tree import dirty_paths
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.guards.git.task_commits import claimed_by, follow_rename
from taskfence.install.worktree import equip
from taskfence.messages.outcome import Outcome
from taskfence.store import slots
from taskfence.store.ledger import ledger_ref
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, remote_of, transact
from taskfence.store.user_files import exclude_worktrees
from taskfence.tasks import (
    branches,
    checks,
    included_files,
    moving_edits,
    record_changes,
    running,
    stacks,
)
from taskfence.tasks.claims import (
    Claim,
    Flags,
    existing_task,
    naming_undone_on_failure,
    past_landed_tasks,
)
from taskfence.tasks.context import Context
from taskfence.tasks.prerequisites import require_prerequisites
from taskfence.tasks.task_worktrees import (
    catch_up,
    find_or_forget,
    is_bound,
    require_writable,
    usual_path,
    worktree_lock,
)

_Edits = list[tuple[Checkout, list[str]]]  # Each checkout's uncommitted paths.


@dataclass
class _ReadyWorktree:
    """`base` is the commit that the task's work starts from."""

    worktree: Checkout
    base: str
    notes: list[str] = field(default_factory=list)
    stack: Stack | None = None
    is_new: bool = False
    moved: list[str] = field(default_factory=list)
    first_steps: list[Hint] = field(default_factory=list)


def start(context: Context, task_id: str, revision: str) -> Outcome:
    checkout = context.checkout
    ledger_ref.require_writable(checkout)

    def look_ahead() -> tuple[State, Task, str, Stack | None]:
        state = latest(checkout)
        task = follow_rename(state, existing_task(context, state, task_id, "start"))
        from_commit, stack = stacks.resolve_start(state, task, revision)
        _claim_for(context, state, task, stack)  # Refuse before anything is made.
        return state, task, from_commit, stack

    # The claim is written last, so that a failure has only files to undo.
    with (
        naming_undone_on_failure(context),
        worktree_lock(checkout, composed(task_id)),
        ExitStack() as undo,
    ):
        state, task, from_commit, stack = past_landed_tasks(context, look_ahead)
        ready = _prepare(context, state, task, from_commit, undo)
        ready.stack = stacks.as_built(state, stack, ready.worktree)
        ready.notes += stacks.describe(state, task, ready.stack)
        others = (each for each in _sources(checkout) if each.root != ready.worktree.root)
        edits = [(each, dirty) for each in others if (dirty := [*dirty_paths(each.git)])]
        claim = transact(checkout, lambda draft: _record(context, draft, task.id, ready))
        undo.pop_all()
    if claim:
        claim.take_effect_here()
        _keep_name(context)
        if not ready.is_new:
            news, ready.first_steps = catch_up(state, task, ready.worktree, context.here)
            ready.notes += news
    # Only now, since until the claim is written a failure removes the worktree.
    ready.notes += _bring_edits(context, task, ready, edits, claim)
    return _outcome(context, task, claim, ready)


def _keep_name(context: Context) -> None:
    """Makes the conversation's new name last, even if a later task of this command fails."""
    if (call := context.call) and call.is_newly_bound:
        context.guarded.conversations.bind(call.conversation, context.actor.name)
        call.is_newly_bound = False


def _claims(context: Context, task: Task) -> bool:
    """The integrator only prepares a task that is open or somebody else's."""
    is_theirs = context.name in (task.owner, task.record.get("offered_to"))
    return is_theirs or not context.actor.is_integrator


def _claim_for(context: Context, state: State, task: Task, stack: Stack | None) -> Claim | None:
    if _claims(context, task):
        return Claim(context, state, task.id, Flags(stack=stack))
    context.require(state, task, "prepare")
    require_prerequisites(state, stacks.as_stacked(task, stack))
    return None


def _prepare(
    context: Context, state: State, task: Task, from_commit: str, undo: ExitStack
) -> _ReadyWorktree:
    found, repairs = find_or_forget(state, task, context.checkout)
    if found:
        ready = _ReadyWorktree(
            found, _earlier_base(state, task, objects.commit_id(found.git, "HEAD"))
        )
    else:
        ready = _make_worktree(context, state, task, from_commit, undo)
    ready.notes = [*repairs, *ready.notes, *equip(state.checkout, ready.worktree)]
    if from_commit and from_commit != ready.base:
        ready.notes.append(
            f"The task had been started from {ready.base[:12]}, so --from was not used."
        )
    if copied := included_files.copy_into(ready.worktree, context.checkout):
        ready.notes.append(f"Copied, as {included_files.LIST_FILE} asks: {listed(copied)}.")
    if not found:
        _run_setup(context, state, task, ready.worktree, undo)
    return ready


def _make_worktree(
    context: Context, state: State, task: Task, from_commit: str, undo: ExitStack
) -> _ReadyWorktree:
    checkout, path = state.checkout, usual_path(state, task)
    state.require_trunk()
    require_writable(path)
    if remote := remote_of(state):
        remote.fetch(f"refs/heads/{task.branch}")
    with worktrees.registry_lock(checkout):
        lock_files.require_ref_unlocked(checkout, f"refs/heads/{task.branch}")
        if holder := worktrees.holder_of(checkout, task.branch):
            _require_adoptable(state, task, holder)
            return _ReadyWorktree(
                holder, _earlier_base(state, task, objects.commit_id(holder.git, "HEAD"))
            )
        if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
            raise TaskfenceError(f"{path} is in the way.", "Move it aside, then start again.")
        base = _place_branch(context, state, task, from_commit, undo)
        exclude_worktrees(checkout, state.project.worktrees)
        undo.callback(_remove_if_empty, checkout, os.path.dirname(path))
        worktree = worktrees.add(checkout, path, task.branch)
        undo.callback(_discard, checkout, worktree)
    return _ReadyWorktree(worktree, base, is_new=True)


def _require_adoptable(state: State, task: Task, holder: Checkout) -> None:
    """A killed `start` leaves a worktree that is whole and bound to nothing."""
    if not holder.name or is_bound(state, holder):
        away = "--detach" if holder.name else state.sources.branch
        switch = ("git", "-C", holder.root, "switch", away)
        raise TaskfenceError(
            f"branch {task.branch} is checked out in {holder.root}.",
            Hint("Switch that checkout away, then try again", switch),
        )


def _place_branch(
    context: Context, state: State, task: Task, from_commit: str, undo: ExitStack
) -> str:
    """Returns the base. A branch with work on it, here or on the remote, keeps that work."""
    git, ref = state.git, f"refs/heads/{task.branch}"
    tip = branches.tip_of(state, task, acting_here=True)
    replaces_lost_worktree = task.worktree_name(state.sources.clone) and not from_commit
    if tip and (replaces_lost_worktree or not objects.is_ancestor(git, tip, state.trunk)):
        base = from_commit if from_commit == tip else _earlier_base(state, task, tip)
    else:
        if not from_commit and _claims(context, task):
            _require_edits_to_fit(context, state, task)
        base = tip = from_commit or state.trunk
    before = objects.commit_id(git, ref)
    if tip != before:
        refs.move(git, ref, before, tip, "taskfence start")
        undo.callback(_move_back, git, ref, tip, before)
    return base


def _move_back(git: Git, ref: str, tip: str, before: str) -> None:
    with suppress(GitError):  # A branch that has moved since holds somebody's work.
        refs.move(git, ref, tip, before, "taskfence start failed")


def _earlier_base(state: State, task: Task, tip: str) -> str:
    return task.record.get("base") or objects.merge_base(state.git, tip, state.trunk)


def _require_edits_to_fit(context: Context, state: State, task: Task) -> None:
    """Edits made on top of other commits would be split between the two checkouts."""
    for source in _sources(context.checkout):
        branch, head = head_of(source)
        if not (fork := head and objects.merge_base(state.git, head, *state.sources.trunk_tips)):
            continue
        # After a squash the integration branch has the changes, and still lacks the commits.
        differing = set(objects.changed_paths(state.git, state.trunk, head))
        ahead = filter(differing.__contains__, objects.changed_paths(state.git, fork, head))
        if not (changed := claimed_by(state, task, ahead)):
            continue
        dirty = claimed_by(state, task, dirty_paths(source.git))
        guarded = GuardedCheckouts().require(source.root)
        if edited := moving_edits.with_work_of(context.actor, guarded, dirty):
            side, trunk = branch or head[:12], state.sources.branch
            tip = trunk if objects.commit_id(state.git, trunk) == state.trunk else state.trunk[:12]
            start_from = partial(context.own_argv, "start", task.id, "--from")
            raise TaskfenceError(
                f"say where to start {task.id}; nothing was started. Your uncommitted work in "
                f"{listed(edited)} was written on {side}, which has commits that {trunk} lacks. "
                f"They change {listed(changed)}.",
                Hint("To build on those commits, and take your work along", start_from(side)),
                Hint(
                    "To go without them, and leave behind your edits to the files that they change",
                    start_from(tip),
                ),
            )


def _sources(here: Checkout) -> list[Checkout]:
    """The main checkout, and where the caller stands."""
    found = {each.root: each for each in (checkout_at(here.main_root), here) if each}
    return [each for each in found.values() if worktrees.has_working_tree(each.git)]


def _bring_edits(
    context: Context, task: Task, ready: _ReadyWorktree, edits: _Edits, claim: Claim | None
) -> list[str]:
    """Returns the notes."""
    worktree, notes = ready.worktree, []
    actor = context.actor.replace(name=claim.owner) if claim else context.actor
    checkouts = GuardedCheckouts()  # Those of `context` do not know of the claim.
    for source, dirty in edits:
        guarded = checkouts.require(source.root)
        its_own = moving_edits.in_paths_of(task.id, guarded.board, dirty)
        moved, yours = [], None
        try:
            if claim:
                others = moving_edits.unclaimed_to_move(task.id, actor, guarded, worktree, dirty)
                moved = moving_edits.move(guarded, worktree, actor, [*its_own, *others])
            if claim and actor.conversation:
                yours = moving_edits.with_work_of(actor, guarded, dirty)
        except (TaskfenceError, OSError) as failure:  # The task has started all the same.
            notes.append(f"Moving your edits failed, and none is lost: {failure}")
        if moved:
            notes.append(f"Moved your uncommitted edits there from {source.root}: {listed(moved)}.")
        ready.moved += moved
        remaining = dirty_paths(source.git) if moved else dirty
        if left := [path for path in remaining if ready.is_new or path in its_own]:
            notes.append(_what_stayed(source, sorted(left, key=lambda p: p not in its_own), yours))
    return notes


def _what_stayed(source: Checkout, paths: list[str], yours: list[str] | None) -> str:
    """`yours` are those with the caller's lines, if that is known."""
    whose = f"{source.root}'s" if source.name else "The main checkout's"
    stayed = f"{whose} uncommitted edits ({counted(len(paths), 'file')}) did not come along"
    if yours is None:
        return f"{stayed}: {listed(paths)}."
    groups = {
        "With lines of yours": [path for path in paths if path in yours],
        "With only others' lines": [path for path in paths if path not in yours],
    }
    named = (f"{label}: {listed(group)}." for label, group in groups.items() if group)
    return " ".join([f"{stayed}.", *named])


def _run_setup(
    context: Context, state: State, task: Task, worktree: Checkout, undo: ExitStack
) -> None:
    runner = running.for_checks(state, worktree, context.progress, task.id)
    undo.callback(checks.tear_down_or_warn, state, runner, context.progress)
    if failure := checks.set_up(state, runner, context.progress):
        raise TaskfenceError(
            f"setup failed, so nothing was started: {checks.describe_failure(failure)}",
            "Mend that, or `setup` in .taskfence/project.toml, then start the task again.",
        )


def _record(context: Context, draft: Draft, task_id: str, ready: _ReadyWorktree) -> Claim | None:
    task = draft.state.task(task_id)
    if claim := _claim_for(context, draft.state, task, ready.stack):
        claim.write(draft)
    stacks.record_stack(draft, task, ready.stack, claim.owner if claim else context.name)
    if record_changes.bind_worktree(draft, task, ready.worktree, ready.base):
        actor = claim.owner if claim else context.name
        draft.record("start", actor, task.id, base=ready.base, claimed=bool(claim))
    return claim


def _outcome(context: Context, task: Task, claim: Claim | None, ready: _ReadyWorktree) -> Outcome:
    root, owner = ready.worktree.root, claim.owner if claim else task.owner
    branch = head_of(ready.worktree).branch or task.branch
    if owner:
        launch = (*context.own_argv("run", task.id), "--", "claude")
        hints = [Hint("To work there", ("cd", root)), Hint("To launch an agent there", launch)]
    else:
        take = taskfence("claim", task.id)
        hints = [Hint("Nobody holds the task yet. Whoever is to do it runs", take)]
    headline = f"Task {task.id} has the worktree {root}, on branch {branch}."
    ports = slots.chosen_ports(ready.worktree, context.guarded.board)
    numbers = ", ".join(f"{name}={port}" for name, port in ports.items())
    data = {
        "task": task.id,
        "owner": owner or None,
        "path": root,
        "branch": branch,
        "base": ready.base,
        "ports": ports,
        "moved": ready.moved,
        "notes": ready.notes,
    }
    text = paragraphs(headline, numbers and f"Its ports: {numbers}.", *ready.notes)
    status = "started" if claim else "prepared"
    return Outcome(status, text, data, [*ready.first_steps, *hints])


def _discard(checkout: Checkout, worktree: Checkout) -> None:
    with worktrees.registry_lock(checkout):
        worktrees.discard(checkout, worktree.name, worktree.root)


def _remove_if_empty(checkout: Checkout, folder: str) -> None:
    with worktrees.registry_lock(checkout), suppress(OSError):
        os.rmdir(folder)
