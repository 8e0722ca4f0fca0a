"""`start`: a branch and a worktree for a task."""

import os
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field

from taskfence.core.tasks import Task
from taskfence.core.text import command, composed, counted, paragraphs, step
from taskfence.errors import TaskfenceError
from taskfence.git import lock_files, objects, working_tree, worktrees
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.install.worktree import equip, exclude_worktrees
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.transactions import Draft, latest, remote_of, transact
from taskfence.store.state import State
from taskfence.tasks import branches, checks, record_changes
from taskfence.tasks.claims import Claim, Flags, naming_undone_on_failure
from taskfence.tasks.context import Context
from taskfence.tasks.prerequisites import require_prerequisites
from taskfence.tasks.task_worktrees import is_bound, locate, turn_at, usual_path


@dataclass
class _Site:
    """A worktree that is ready for a task, and the commit that its work starts from."""

    worktree: Checkout
    base: str
    notes: list[str] = field(default_factory=list)


def start(context: Context, task_id: str, revision: str) -> Outcome:
    checkout = context.checkout
    ledger_ref.require_writable(checkout)
    # The claim is written last, so that a failure has only files to undo.
    with (
        naming_undone_on_failure(context),
        turn_at(checkout, composed(task_id)),
        ExitStack() as undo,
    ):
        state = latest(checkout)
        task = state.task(task_id)
        _claim_for(context, state, task)  # Refuse before anything is made.
        chosen = objects.require_commit(state.git, revision) if revision else ""
        site = _prepare(context, state, task, chosen, undo)
        claim = transact(checkout, lambda draft: _record(context, draft, task.id, site))
        undo.pop_all()
    if claim:
        claim.bind_conversation()
    return _outcome(context, task, claim, site)


def _claim_for(context: Context, state: State, task: Task) -> Claim | None:
    """The integrator only prepares a task that is open or somebody else's."""
    is_theirs = context.name in (task.owner, task.record.get("offered_to"))
    if is_theirs or not context.actor.is_integrator:
        return Claim(context, state, task.id, Flags())
    context.require(state, task, "prepare")
    require_prerequisites(state, task)
    return None


def _prepare(context: Context, state: State, task: Task, chosen: str, undo: ExitStack) -> _Site:
    found, repairs = locate(state, task, context.checkout)
    if found:
        site = _Site(found, _earlier_base(state, task, objects.commit_id(found.git, "HEAD")))
    else:
        site = _new_site(state, task, chosen, undo)
    site.notes = [*repairs, *site.notes, *equip(state.checkout, site.worktree)]
    if chosen and chosen != site.base:
        site.notes.append(
            f"The task had been started from {site.base[:12]}, so --from was not used."
        )
    if not found:
        _run_setup(context, state, site.worktree)
    return site


def _new_site(state: State, task: Task, chosen: str, undo: ExitStack) -> _Site:
    checkout, path = state.checkout, usual_path(state, task)
    state.require_trunk()
    if remote := remote_of(state):
        remote.fetch(f"refs/heads/{task.branch}")
    with worktrees.registry(checkout):
        lock_files.require_absent([f"{checkout.common_dir}/refs/heads/{task.branch}.lock"])
        if holder := worktrees.holder_of(checkout, task.branch):
            _require_adoptable(state, task, holder)
            return _Site(holder, _earlier_base(state, task, objects.commit_id(holder.git, "HEAD")))
        if os.path.lexists(path) and (not os.path.isdir(path) or os.listdir(path)):
            raise TaskfenceError(f"{path} is in the way.", "Move it aside, then start again.")
        base = _place_branch(state, task, chosen, undo)
        exclude_worktrees(checkout, state.project.worktrees)
        undo.callback(_remove_if_empty, checkout, os.path.dirname(path))
        worktree = worktrees.add(checkout, path, task.branch)
        undo.callback(_discard, checkout, worktree)
    return _Site(worktree, base, _edits_left_behind(checkout))


def _require_adoptable(state: State, task: Task, holder: Checkout) -> None:
    """A killed `start` leaves a worktree that is whole and bound to nothing."""
    if not holder.name or is_bound(state, holder):
        away = "--detach" if holder.name else state.sources.branch
        switch = command("git", "-C", holder.root, "switch", away)
        raise TaskfenceError(
            f"branch {task.branch} is checked out in {holder.root}.",
            step("Switch that checkout away, then try again", switch),
        )


def _place_branch(state: State, task: Task, chosen: str, undo: ExitStack) -> str:
    """Returns the base. A branch with work on it, here or on the remote, keeps that work."""
    git, ref = state.git, f"refs/heads/{task.branch}"
    tip = branches.tip_of(state, task, acting_here=True)
    replaces_lost_worktree = task.worktree_name(state.sources.clone) and not chosen
    if tip and (replaces_lost_worktree or not objects.is_ancestor(git, tip, state.trunk)):
        base = chosen if chosen == tip else _earlier_base(state, task, tip)
    else:
        base = tip = chosen or state.trunk
    before = objects.commit_id(git, ref)
    if tip != before:
        git.run("update-ref", "--create-reflog", "-m", "taskfence start", ref, tip, before)
        way_back = (ref, before, tip) if before else ("-d", ref, tip)
        undo.callback(git.attempt, "update-ref", *way_back)
    return base


def _earlier_base(state: State, task: Task, tip: str) -> str:
    return task.record.get("base") or objects.merge_base(state.git, tip, state.trunk)


def _edits_left_behind(checkout: Checkout) -> list[str]:
    main = Git(checkout.main_root)
    is_bare = main.run("rev-parse", "--is-inside-work-tree").text != "true"
    if is_bare or not (dirty := working_tree.dirty_paths(main)):
        return []
    files = counted(len(dirty), "file")
    return [f"The main checkout's uncommitted edits ({files}) did not come along."]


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


def _record(context: Context, draft: Draft, task_id: str, site: _Site) -> Claim | None:
    task = draft.state.task(task_id)
    if claim := _claim_for(context, draft.state, task):
        claim.write(draft)
    if record_changes.bind_worktree(draft, task, site.worktree, site.base):
        actor = claim.owner if claim else context.name
        draft.record("start", actor, task.id, base=site.base, claimed=bool(claim))
    return claim


def _outcome(context: Context, task: Task, claim: Claim | None, site: _Site) -> Outcome:
    root, owner = site.worktree.root, claim.owner if claim else task.owner
    branch = objects.current_branch(site.worktree.git) or task.branch
    if owner:
        launch = context.own_command("run", task.id) + " -- claude"
        way_on = step("To work there, or to launch an agent there", command("cd", root), launch)
    else:
        take = command("taskfence", "claim", task.id)
        way_on = step("Nobody holds the task yet. Whoever is to do it runs", take)
    headline = f"Task {task.id} has the worktree {root}, on branch {branch}."
    data = {
        "task": task.id,
        "owner": owner or None,
        "path": root,
        "branch": branch,
        "base": site.base,
        "notes": site.notes,
    }
    status = "started" if claim else "prepared"
    return Outcome(status, paragraphs(headline, *site.notes, way_on), data)


def _discard(checkout: Checkout, worktree: Checkout) -> None:
    with worktrees.registry(checkout):
        worktrees.discard(checkout, worktree.name, worktree.root)


def _remove_if_empty(checkout: Checkout, folder: str) -> None:
    with worktrees.registry(checkout), suppress(OSError):
        os.rmdir(folder)
