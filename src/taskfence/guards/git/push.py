"""The push guards: `pre-push` in a clone, and `pre-receive` on a self-hosted remote."""

from __future__ import annotations

import os
import sys

from taskfence.core.actor import Actor
from taskfence.core.text import printable_lines
from taskfence.errors import TaskfenceError
from taskfence.git import commits, objects
from taskfence.store.sources import LEDGER_REF, Sources

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.git.ranges import Branch, Judgement
    from taskfence.store.state import State

_HEADS = "refs/heads/"


class _Update:
    """One ref of a push. `old` is empty if the push creates it, and `new` if it deletes it."""

    __slots__ = ("branch", "new", "old", "ref", "source")

    def __init__(self, ref: str, old: str, new: str, source: str = "") -> None:
        self.ref = ref
        self.old = old if old.strip("0") else ""
        self.new = new if new.strip("0") else ""
        self.source = source.removeprefix(_HEADS)
        self.branch = ref.removeprefix(_HEADS) if self.new and ref.startswith(_HEADS) else ""

    def local_branch(self, git: Git) -> str:
        return objects.current_branch(git) if self.source == "HEAD" else self.source


def check_push(guarded: GuardedCheckout, pusher: Actor, lines: Iterable[str]) -> None:
    """Raises `Refused`. The integration branch passes, for it holds nothing beyond itself."""
    rows = _rows(lines, "LOCAL_REF LOCAL_ID REMOTE_REF REMOTE_ID")
    updates = [_Update(ref, old, new, source) for source, new, ref, old in rows]
    _protect_ledger(guarded.checkout.git, updates)
    cache = guarded.cache
    if pusher.is_agent and guarded.board.holds:
        _protect_commits(guarded, pusher, updates)
    if pusher.is_integrator:
        updates = [update for update in updates if update.branch != cache.branch]
    work = [each for each in updates if each.branch and each.new not in cache.trunk_tips]
    if work:
        state = _check_branches(guarded.checkout, Sources(guarded.checkout), work, pusher)
        if all(update.ref != LEDGER_REF for update in updates):  # It must not move meanwhile.
            _announce(state, work)


def check_receive(checkout: Checkout, lines: Iterable[str]) -> None:
    """Raises `Refused`. Who may move the integration branch is for the server's own rules."""
    updates = [_Update(ref, old, new) for old, new, ref in _rows(lines, "OLD_ID NEW_ID REF")]
    _protect_ledger(checkout.git, updates)
    if not (tips := {update.branch: update.new for update in updates if update.branch}):
        return
    sources = Sources(checkout)
    work = [update for update in updates if update.branch not in ("", sources.branch)]
    if work and sources.branch in tips:  # The other branches may build on what comes with them.
        sources = Sources(checkout, tips[sources.branch])
    if work and sources.has_project:
        _check_branches(checkout, sources, work, None)


def _rows(lines: Iterable[str], form: str) -> list[list[str]]:
    # Only the first field can hold a space, as in `HEAD@{1 day ago}`.
    gaps = form.count(" ")
    rows = [line.rsplit(" ", gaps) for line in lines]
    if any(len(row) <= gaps for row in rows):
        raise TaskfenceError(
            f"this hook's input is not git's: each line should read {form}.",
            "Pass git's standard input on to it unchanged.",
        )
    return rows


def _protect_ledger(git: Git, updates: list[_Update]) -> None:
    for update in updates:
        if update.ref == LEDGER_REF and update.old and not _is_fast_forward(git, update):
            from taskfence.core.hints import Hint
            from taskfence.core.reasons.writes import LedgerRewind
            from taskfence.messages.refusals import refused

            hint = Hint("To push branches without touching it", ("git", "push", "--all"))
            raise refused(LedgerRewind(LEDGER_REF), hint)


def _protect_commits(guarded: GuardedCheckout, pusher: Actor, updates: list[_Update]) -> None:
    git = guarded.checkout.git
    for update in updates:
        if update.ref.startswith(_HEADS) and update.old and not _is_fast_forward(git, update):
            from taskfence.guards.history import History

            history, branch = History(guarded, pusher), update.ref.removeprefix(_HEADS)
            remote = commits.push_target(git, branch)[0]
            if objects.commit_id(git, update.old):
                history.protect_from_push(remote, branch, update.old, update.new)
            else:
                history.protect_unseen(remote, branch, update.old)


def _is_fast_forward(git: Git, update: _Update) -> bool:
    old = update.new and objects.commit_id(git, update.old)
    return bool(old) and objects.is_ancestor(git, old, update.new)


def _check_branches(
    checkout: Checkout, sources: Sources, updates: list[_Update], pusher: Actor | None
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


def _announce(state: State, updates: list[_Update]) -> None:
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
