"""Tasks whose work reached the integration branch without `integrate`, as by a pull request."""

from collections.abc import Iterable, Iterator, Sequence

from taskfence.core import layout
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.reasons import Reason
from taskfence.core.reasons.deliveries import PrerequisitesUnmet
from taskfence.core.reasons.tasks import NotIsolated
from taskfence.core.records import Integration
from taskfence.core.tasks import Task
from taskfence.core.text import listed, paragraphs
from taskfence.core.value import Value
from taskfence.git import history, objects, refs, working_tree, worktrees
from taskfence.git.checkout import checkout_at
from taskfence.guards.git.task_commits import (
    Foundation,
    branch_refs,
    claimed_by,
    follow_rename,
    recorded_tips,
)
from taskfence.store.record.conversations import Conversations
from taskfence.store.staleness import Staleness
from taskfence.store.state import State
from taskfence.store.transactions import Draft, remote_of, transact
from taskfence.tasks import branches, record_changes
from taskfence.tasks.context import Context
from taskfence.tasks.deliveries import describe_superseded, loose_ends
from taskfence.tasks.proposals import propose_argv
from taskfence.tasks.requests import requested_patches


class Closed(Value):
    """The tasks that were found to have landed, and what is left to say and do about them."""

    tasks: Sequence[str] = ()
    text: str = ""
    hints: Sequence[Hint] = ()


def close_landed(context: Context, state: State, among: Iterable[Task]) -> Closed:
    """Ends the tasks that have landed. Anybody may, since it only records what was merged."""
    found = [task.id for task in among if landed_work(state, task)]

    def decide(draft: Draft) -> Closed:
        now, closed, superseded = draft.state, [], []
        for task in (now.tasks[name] for name in found if name in now.tasks):
            if task.id not in superseded and (work := landed_work(now, task)):
                rivals = record_changes.mark_integrated(draft, task, proof(now, task, work), "land")
                details = {"commit": now.trunk, "superseded": rivals, "owner": task.owner}
                draft.record("close", context.name, task.id, **details)
                closed.append(task)
                superseded += rivals
        if not closed:
            return Closed()
        names = [task.id for task in closed]
        text = f"Closed {listed(names)}, whose work is on {now.sources.branch}."
        hints = [*left_to_the_integrator(now, closed), *loose_ends(context, now, closed)]
        return Closed(names, paragraphs(text, *describe_superseded(now, superseded)), hints)

    return transact(context.checkout, decide) if found else Closed()


def close_those_in_the_way(context: Context, reason: Reason | None) -> bool:
    """Whether any of the tasks for which a claim was refused had landed."""
    if not (names := _in_the_way(reason)):
        return False
    state = State(context.checkout)
    closed = close_landed(context, state, map(state.task, names))
    for line in with_hints(closed.text, closed.hints).splitlines():
        context.progress(line)
    return bool(closed.tasks)


def landed_work(state: State, task: Task) -> str:
    """The task's last commit, if all its work is on the integration branch and no more is due."""
    if not state.trunk:
        return ""
    if task.in_done:
        return _landed_proposal(state, task)
    if not task.holds or _is_said_to_go_on(task):
        return ""
    task = follow_rename(state, task)
    if not _may_have_landed(state, task) or _is_worked_on(state, task):
        return ""
    tips = _tips_after_fetching(state, task)
    if objects.present_commits(state.git, tips) != set(tips):
        return ""
    work = next((tip for tip in tips if _has_own_work(state, task, tip)), "")
    return work if work and all(branches.is_merged(state, task, tip) for tip in tips) else ""


def proof(state: State, task: Task, work: str) -> Integration:
    """The record of work that is merged. `work` is empty for a task that has no commit."""
    base = _fork_of(state, task, work) if work else ""
    if base == work:  # It was not squashed or rebased.
        base = branches.starting_point(state, task)
    return Integration(how="close", work=work, base=base, commit=state.trunk)


def left_to_the_integrator(state: State, tasks: list[Task]) -> Iterator[Hint]:
    integrator = state.project.integrator
    patched = [task.id for task in tasks if requested_patches(state, task)]
    assigned = [task for task in tasks if task.id in state.contracts.tasks and task.terms.owner]
    if _came_through_a_remote(state):
        if names := sorted({*patched, *(task.id for task in assigned)}):
            what = "apply the requested patches" if patched else "end the contract in every clone"
            yield Hint(f"To {what} by a pull request, {integrator} runs", propose_argv(names))
        return
    if patched:
        integrate = taskfence("integrate", *patched)
        yield Hint(f"To apply the requested patches, {integrator} runs", integrate)
    for task in assigned:
        live, done = state.contracts.paths[task.id], layout.done_file(task.id)
        yield Hint(
            f"Clones without the ledger see the claim until {integrator} runs",
            *branches.move_on_trunk(state, live, done, f"End task {task.id}"),
        )


def _in_the_way(reason: Reason | None) -> list[str]:
    match reason:
        case NotIsolated(verdict=verdict) if verdict.rival:
            return [verdict.rival.id]
        case PrerequisitesUnmet(missing=missing):
            return missing
    return []


def _landed_proposal(state: State, task: Task) -> str:
    """The work of a merged proposal. That ended the task, but its record is still to complete."""
    proposal = task.record.get("proposal")
    if proposal is None:
        return ""
    if remote := remote_of(state):
        remote.seek(proposal["commit"])
    if not branches.merged_proposal(state, task):
        return ""
    return history.existing_commit(state.git, proposal["work"]) or proposal["commit"]


def _is_said_to_go_on(task: Task) -> bool:
    return "offered_to" in task.record or "escalation" in task.record


def _may_have_landed(state: State, task: Task) -> bool:
    """A first test, which does not ask the remote."""
    if tip := objects.commit_id(state.git, branch_refs(state, task)[0]):
        package = task.record.get("package")
        if package and package["status"] == "draft" and package["tip"] == tip:
            return False
        if _has_own_work(state, task, tip) and branches.is_merged(state, task, tip):
            return True
    elif not task.record.keys() & {"branch", "pushed"} and not branches.tip_of(state, task):
        return False
    start = branches.starting_point(state, task)
    return bool(branches.own_changes(state, task, start, state.trunk))


def _is_worked_on(state: State, task: Task) -> bool:
    if Conversations.of(state.checkout, state.project.stale_after).is_working(task.owner):
        return True
    worktree = state.worktree_of(task)
    if worktree and working_tree.operation_in_progress(worktree):
        return True
    main = checkout_at(state.checkout.main_root)
    places = (worktree, worktrees.holder_of(state.checkout, task.branch), main)
    checkouts = {each.root: each for each in places if each and not each.is_bare}.values()
    return any(claimed_by(state, task, working_tree.dirty_paths(each.git)) for each in checkouts)


def _is_here(state: State, task: Task) -> bool:
    """Whether this is the clone in which its unpushed and uncommitted work would be."""
    has_branch = objects.commit_id(state.git, branch_refs(state, task)[0])
    return bool(has_branch) and not branches.is_held_elsewhere(state, task)


def _has_gone_quiet(state: State, task: Task) -> bool:
    return task.state == "delivered" or Staleness(state).is_stale(task)


def _name_on_remote(task: Task) -> str:
    pushed = task.record.get("pushed")
    return pushed["branch"] if pushed else task.branch


def _tips_after_fetching(state: State, task: Task) -> list[str]:
    """Empty while its owner may have more in another clone, which cannot be seen from here."""
    if (remote := remote_of(state)) is None:
        return _tips(state, task)
    is_here = _is_here(state, task)
    is_deleted = not remote.fetch(refs.HEADS + _name_on_remote(task))
    if not (is_here or is_deleted or _has_gone_quiet(state, task)):
        return []
    remote.seek(*recorded_tips(task))
    tips, pushed = _tips(state, task), task.record.get("pushed")
    if is_here or not is_deleted or not pushed:
        return tips
    # What this clone fetched before the last push may have been rewritten by it.
    fetched = objects.present_commits(state.git, [*tips, pushed["tip"]])
    if pushed["tip"] not in fetched:
        return []
    return [tip for tip in sorted(fetched) if objects.is_ancestor(state.git, pushed["tip"], tip)]


def _tips(state: State, task: Task) -> list[str]:
    """Every commit at which the task's work may end, but for those that were rewritten here."""
    git, worktree = state.git, state.worktree_of(task)
    local, tracking = branch_refs(state, task)
    on_remote = tracking.removesuffix(task.branch) + _name_on_remote(task)
    rewritten = refs.earlier_values(git, local)
    elsewhere = [*recorded_tips(task), *refs.values(git, on_remote).values()]
    tips = [
        branches.tip_of(state, task),
        objects.commit_id(worktree.git, "HEAD") if worktree else "",
        *(tip for tip in elsewhere if tip not in rewritten),
    ]
    return list(dict.fromkeys(filter(None, tips)))


def _has_own_work(state: State, task: Task, tip: str) -> bool:
    """A branch that only follows the integration branch is merged too, and has done nothing."""
    git, start = state.git, branches.starting_point(state, task)
    if (fork := _fork_of(state, task, tip)) != tip:
        changes = objects.changed_paths(git, fork, tip)
        return bool(changes or branches.own_changes(state, task, start, tip))
    if history.was_committed_to(git, branch_refs(state, task)[0], since=start):
        return bool(objects.changed_paths(git, start, tip))
    if not objects.is_ancestor(git, tip, state.trunk):
        return False  # Every commit is of the task that it is stacked on.
    was_its_own = tip in recorded_tips(task) or not history.is_on_first_parents(
        git, tip, state.trunk
    )
    return was_its_own and bool(branches.own_changes(state, task, start, tip))


def _fork_of(state: State, task: Task, tip: str) -> str:
    return objects.merge_base(state.git, tip, state.trunk, *Foundation(state, task, tip).commits)


def _came_through_a_remote(state: State) -> bool:
    """Whether the integration tip was fetched. If so, that branch may be closed to our pushes."""
    return state.sources.branch in refs.branches_at(state.git, state.trunk, refs.REMOTES)
