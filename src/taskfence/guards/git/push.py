"""The push guards: `pre-push` in a clone, and `pre-receive` on a self-hosted remote."""

from __future__ import annotations

import os
import sys

from taskfence.core.actor import Actor
from taskfence.core.history import brings_new_work, is_guarded
from taskfence.core.text import printable_lines
from taskfence.git import commits, objects
from taskfence.git.ref_updates import RefUpdate, being_pushed, being_received
from taskfence.git.refs import HEADS
from taskfence.store.sources import LEDGER_REF, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.git.ranges import Branch, Judgement
    from taskfence.store.state import State


def check_push(guarded: GuardedCheckout, pusher: Actor, lines: Iterable[str]) -> None:
    """Raises `Refused`."""
    updates, cache = being_pushed(lines), guarded.cache
    _protect_ledger(guarded.checkout.git, updates)
    if is_guarded(guarded.board, pusher):
        _protect_commits(guarded, pusher, updates)
    work = [
        each
        for each in updates
        if each.branch
        and brings_new_work(pusher, each.branch == cache.branch, each.new in cache.trunk_tips)
    ]
    if work:
        state = _check_branches(guarded.checkout, Sources(guarded.checkout), work, pusher)
        if all(update.ref != LEDGER_REF for update in updates):  # Announcing would move the ledger.
            _announce(state, work)


def check_receive(checkout: Checkout, lines: Iterable[str]) -> None:
    """Raises `Refused`. Who may move the integration branch is for the server's own rules."""
    updates = being_received(lines)
    _protect_ledger(checkout.git, updates)
    if not (tips := {update.branch: update.new for update in updates if update.branch}):
        return
    sources = Sources(checkout)
    work = [update for update in updates if update.branch not in ("", sources.branch)]
    if work and sources.branch in tips:  # The other branches may build on what comes with them.
        sources = Sources(checkout, tips[sources.branch])
    if work and sources.has_project:
        _check_branches(checkout, sources, work, None)


def _protect_ledger(git: Git, updates: list[RefUpdate]) -> None:
    if any(update.ref == LEDGER_REF and update.is_forced(git) for update in updates):
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import LedgerRewind
        from taskfence.errors import refused

        hint = Hint("To push branches without touching it", ("git", "push", "--all"))
        raise refused(LedgerRewind(LEDGER_REF), hint)


def _protect_commits(guarded: GuardedCheckout, pusher: Actor, updates: list[RefUpdate]) -> None:
    git = guarded.checkout.git
    for update in updates:
        if update.ref.startswith(HEADS) and update.is_forced(git):
            from taskfence.guards.history import History

            branch = update.ref.removeprefix(HEADS)
            remote, _ = commits.push_target(git, branch)
            History(guarded, pusher).protect_from_push(remote, branch, update.old, update.new)


def _check_branches(
    checkout: Checkout, sources: Sources, updates: list[RefUpdate], pusher: Actor | None
) -> State:
    from taskfence.guards.git.ranges import Branch
    from taskfence.guards.git.task_commits import task_of_branch
    from taskfence.store.state import State

    state = State(checkout, sources)
    for update in updates:
        if not sources.trunk or _stands_apart(state.git, sources.trunk, update.new):
            continue
        branch = Branch(state, sources.trunk, update.new)
        if task := task_of_branch(state, update.branch, update.local_branch(state.git)):
            judgement = branch.judge_as_task(task)
        else:
            # Several people may share it, and what the remote already has is not this push's doing.
            if update.old and objects.commit_id(state.git, update.old):
                branch.narrow_to_changes_since(update.old)
            judgement = _judge_plain_branch(branch, pusher)
        judgement = branch.without_forced(judgement)
        if judgement.violations:
            here = os.path.join(checkout.root, os.environ.get("GIT_PREFIX", ""))
            raise branch.refusal(judgement, f"push {update.branch}", here)
    return state


def _announce(state: State, updates: list[RefUpdate]) -> None:
    from taskfence.guards.git.pushed_tasks import Push, announce

    pushes = [
        Push(each.local_branch(state.git), each.branch, each.new, not each.old) for each in updates
    ]
    for note in announce(state, pushes) if state.trunk else ():
        print(f"taskfence: {printable_lines(note)}", file=sys.stderr)


def _judge_plain_branch(branch: Branch, pusher: Actor | None) -> Judgement:
    if pusher is None:
        return branch.judge_without_a_name(Actor(""))
    judgement = branch.judge_as(pusher)
    if judgement.violations and pusher.is_integrator:  # It may have gathered others' work.
        return branch.judge_by_authors(pusher)
    return judgement


def _stands_apart(git: Git, trunk: str, tip: str) -> bool:
    """A history of its own, such as gh-pages, is never merged. A shallow one only looks so."""
    if objects.merge_base(git, trunk, tip):
        return False
    return not objects.is_shallow(git)
