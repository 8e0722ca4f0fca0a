"""The facts on the board."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

from taskfence.core import authorship
from taskfence.core.authorship import IDLE, WORKING, Author
from taskfence.core.hints import Hint, taskfence
from taskfence.core.tasks import Task
from taskfence.core.value import Value
from taskfence.core.work import PERSON
from taskfence.git import log
from taskfence.git.checkout import Checkout, head_of
from taskfence.git.listing import Listing
from taskfence.git.process import GitError
from taskfence.guards import losses
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.merging.sides import all_checkouts, is_alone
from taskfence.messages.notices import remarks
from taskfence.store import installation, lapses
from taskfence.store.drift import edits_not_in_force
from taskfence.store.global_lapses import global_lapses
from taskfence.store.record import health, journal
from taskfence.store.shallow_patterns import shallow_patterns
from taskfence.store.spare_contracts import SPARE_IN_FORCE
from taskfence.store.staleness import Staleness
from taskfence.store.state import State
from taskfence.tasks.context import Context
from taskfence.tasks.roster import author_as_json, incident_as_json, loss_as_json
from taskfence.tasks.tallies import FileTally, tallies

T = TypeVar("T")

ENDED = ("integrated", "superseded")

_COMPARING_SECONDS = 1.0
_RECENT_REFUSALS = 5
_RECENT_SECONDS = 24 * 3600


class _Listed(Value):
    """What git says of one checkout. `ahead` counts a worktree's commits that the trunk lacks."""

    checkout: Checkout
    dirty: dict[str, str]
    ahead: int = 0
    fault: str = ""


def board(context: Context) -> dict[str, Any]:
    """What needs no listing of the checkout is gathered while git makes that."""
    guarded, checkout = context.guarded, context.checkout
    has_files = not (checkout.is_bare or checkout.only_holds_worktrees)
    with Listing(checkout) if has_files else nullcontext() as begun:
        state = State(checkout).sound()
        staleness = Staleness(state)
        tasks = {task.id: _task(task, staleness) for task in state.tasks.values()}
        lapsed = _lapses(state)
        listings = _listings(state, begun)
    here = listings.get(checkout.root)
    events = journal.read(guarded.record, since=time.time() - _RECENT_SECONDS)
    refusals = [each for each in events if each["action"] in journal.INCIDENTS]
    return {
        "actor": context.name or None,
        "branch": state.sources.branch,
        "integrator": state.project.integrator,
        "shared": list(state.project.shared),
        "tasks": [
            tasks[task.id] | {"worktree": _worktree(state, task, listings)}
            for task in state.tasks.values()
        ],
        "main_checkout": state.checkout.main_root,
        **_authors(guarded, list(listings.values())),
        "losses": [loss_as_json(guarded, each) for each in losses.standing(guarded)],
        "worktrees": [
            {"path": root, "branch": head_of(each.checkout).branch or None, "ahead": each.ahead}
            for root, each in listings.items()
            if each.checkout.name
        ],
        "unread_checkouts": {root: each.fault for root, each in listings.items() if each.fault},
        "requests": _requests(state),
        "loans": [
            {"path": path, **loan}
            for path, loan in state.records["loans"].items()
            if state.board.borrower(path)
        ],
        "skills": [
            {"holder": holder, "skill": each["skill"], "effect": each["effect"]}
            for holder, each in state.records["selections"].items()
        ],
        "refusals": [incident_as_json(guarded, each) for each in refusals[-_RECENT_REFUSALS:]],
        "refusal_counts": Counter(each["action"] for each in refusals),
        **_conflicts(state),
        "contracts_committed": bool(state.sources.contracts_tree),
        "local": state.sources.is_local,
        "lapses": lapsed + health.lapses(guarded.conversations),
        "global_lapses": global_lapses(state),
        "not_in_force": edits_not_in_force(state, here.dirty if here else None),
        "shallow_patterns": shallow_patterns(state),
        "remote": state.project.remote or None,
        "synced_seconds_ago": _seconds_since_sync(state) if state.project.remote else None,
    }


def next_steps(facts: dict[str, Any]) -> list[Hint]:
    hints = [
        Hint(
            f"To repair the worktree of {task['id']}",
            taskfence("finish" if task["state"] in ENDED else "start", task["id"]),
        )
        for task in facts["tasks"]
        if task["worktree"] and task["worktree"]["missing"]
    ]
    if set(facts["lapses"]) - {health.BEGUN_AGAIN, health.UNREAD}:
        hints.append(Hint("To put back what is missing", taskfence("init")))
    if facts["conflicts"] or not facts["conflicts_complete"]:
        hints.append(Hint("To see all that would not merge", taskfence("conflicts")))
    if facts["remote"] and facts["synced_seconds_ago"] is None:
        hints.append(Hint("To fetch the ledger", taskfence("sync")))
    return hints


def _listings(state: State, begun: Listing | None) -> dict[str, _Listed]:
    """By root. That of this checkout has `begun`. A damaged worktree must not hide the board."""
    here = state.checkout
    checkouts = all_checkouts(here)
    trunk = state.trunk or head_of(checkouts[0] if checkouts else here).commit

    def listing(checkout: Checkout) -> _Listed:
        if checkout.root == here.root:
            dirty: dict[str, str] = begun.paths() if begun else {}
        else:
            try:
                dirty = Listing(checkout).paths()
            except GitError as error:
                return _Listed(checkout, {}, fault=error.reason)
        ahead = log.commits_ahead(checkout.git, trunk) if checkout.name and trunk else 0
        return _Listed(checkout, dirty, ahead)

    return {each.checkout.root: each for each in _side_by_side(listing, checkouts)}


def _side_by_side(ask: Callable[[Checkout], T], checkouts: Sequence[Checkout]) -> list[T]:
    if len(checkouts) < 2:
        return list(map(ask, checkouts))
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        return list(pool.map(ask, checkouts))


def _authors(guarded: GuardedCheckout, listings: list[_Listed]) -> dict[str, Any]:
    """Every live conversation, the ended ones that have left work, and the person."""
    work: dict[str, list[FileTally]] = defaultdict(list)
    for each in listings:
        there = None if each.fault or each.checkout.is_bare else guarded.at(each.checkout.root)
        for tally in tallies(there, each.dirty) if there else ():
            work[tally.author.conversation].append(tally)
    conversations = guarded.conversations
    live = [
        _entry(guarded, conversations.as_author(each), work.pop(each.id, []))
        for each in conversations.live()
    ]
    person = _entry(guarded, PERSON, work.pop(PERSON.conversation, [])) | {"state": None}
    finished = [_entry(guarded, files[0].author, files) for files in work.values()]
    finished.sort(key=lambda each: each["since"] or 0, reverse=True)
    return {"conversations": live, "finished": finished, "person": person}


def _entry(guarded: GuardedCheckout, author: Author, files: list[FileTally]) -> dict[str, Any]:
    """`paths` are from the root of `checkout`, unless they lie elsewhere."""
    known = guarded.conversations.get(author.conversation)
    root, since = guarded.checkout.root, None
    if known:
        # A turn begins at a prompt and at a stop. Otherwise its silence is all that is known.
        is_told = author.state == WORKING or (author.state == IDLE and known.has_stopped)
        root, since = known.stands_in, (is_told and known.turn_began) or known.last_seen
    if author.state == authorship.ENDED and files and all(f.checkout != root for f in files):
        root = files[0].checkout
    return author_as_json(author) | {
        "since": since,
        "checkout": root or None,
        "paths": [f.path if f.checkout == root else f"{f.checkout}/{f.path}" for f in files],
        "added": sum(each.added for each in files),
        "removed": sum(each.removed for each in files),
        "files": [each.as_json() for each in files],
    }


def _requests(state: State) -> list[dict[str, object]]:
    if not state.records["requests"]:
        return []
    from taskfence.tasks.requests import open_requests

    return open_requests(state)


def _seconds_since_sync(state: State) -> float | None:
    from taskfence.store.ledger import remote

    synced = remote.last_contact(state.checkout)
    return time.time() - synced if synced else None


def _lapses(state: State) -> list[str]:
    found = [text for text, _ in remarks(lapses.of(state.checkout), str)]
    if installation.is_switched_off(state.checkout):
        found.append("taskfence was uninstalled from this clone, so its hooks are off.")
    return found + [SPARE_IN_FORCE] * state.sources.is_spare


def _conflicts(state: State) -> dict[str, Any]:
    if not state.trunk or is_alone(state.checkout, state.board, state.trunk):
        return {"conflicts": [], "conflicts_complete": True}
    from taskfence.merging.survey import quick_survey

    branch = state.sources.branch
    try:
        survey = quick_survey(state.checkout, state.board, branch, state.trunk, _COMPARING_SECONDS)
    except GitError:  # A damaged worktree must not hide the board. `conflicts` says what is wrong.
        return {"conflicts": [], "conflicts_complete": False}
    return {
        "conflicts": [each.as_json() for each in survey.conflicts],
        "conflicts_complete": survey.is_complete,
    }


def _task(task: Task, staleness: Staleness) -> dict[str, Any]:
    return {
        "id": task.id,
        "owner": task.owner or None,
        "state": task.state,
        "stale": staleness.is_stale(task),
        "last_seen": (staleness.last_seen(task) if task.holds else 0) or None,
        "paths": list(task.terms.exclusive_paths),
        "experiment": task.terms.experiment or None,
        "depends_on": list(task.terms.depends_on),
        "offered_to": (task.record.get("offered_to") if task.holds else "") or None,
        "escalation": task.record.get("escalation"),
    }


def _worktree(state: State, task: Task, listings: dict[str, _Listed]) -> dict[str, Any] | None:
    if not task.worktree_name(state.sources.clone):
        return None
    from taskfence.git import worktrees
    from taskfence.store import slots

    worktree = state.worktree_of(task)
    if worktree is None or worktree.root not in listings:
        path = task.record["worktrees"][state.sources.clone]["path"]
        return {
            "path": path,
            "missing": True,
            "dirty": False,
            "ahead": 0,
            "in_use": False,
            "ports": {},
        }
    return {
        "path": worktree.root,
        "short_path": worktree.root.removeprefix(state.checkout.main_root + "/"),
        "missing": False,
        "dirty": bool(listings[worktree.root].dirty),
        "ahead": listings[worktree.root].ahead,
        "in_use": worktrees.is_in_use(worktree, worktree.name),
        "ports": slots.chosen_ports(worktree, state.board),
    }
