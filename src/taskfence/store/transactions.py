"""Writing to the ledger: read, decide, compare-and-swap, and on a lost race decide again."""

import sys
import time
from collections.abc import Callable
from functools import cached_property
from typing import TypeVar

from taskfence.core.hints import with_hints
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.git.remote import RefMove
from taskfence.store.cache.board import open_board
from taskfence.store.ledger import ledger_ref
from taskfence.store.ledger.events import Event
from taskfence.store.ledger.remote import Remote
from taskfence.store.standing import DEFAULTS, standing_of
from taskfence.store.state import State, needs_init
from taskfence.store.syncing import Synced, catch_up
from taskfence.system import storage

T = TypeVar("T")

DEADLINE = 45.0


class Draft:
    """One attempt at a write. Change `state.records`, then `record` what happened."""

    def __init__(self, state: State) -> None:
        self.state = state
        self.events: list[Event] = []
        self.pushes: list[RefMove] = []

    def record(self, action: str, actor: str, task: str = "", /, **details: object) -> None:
        self.events.append(Event(action, actor, task, details))

    @cached_property
    def clone(self) -> str:
        """The id that tells this clone's worktrees and claims from those of other machines."""
        return self.state.sources.clone or ledger_ref.name_this_clone(self.state.checkout)


class _LostRace(Exception):
    pass


def transact(checkout: Checkout, decide: Callable[[Draft], T]) -> T:
    """Run `decide` on the latest state until its change lands. It may run more than once."""

    def attempt(state: State) -> T:
        if remote := remote_of(state):
            _warn_of(_caught_up(state, remote))
            state = State(checkout)
        draft = Draft(state.sound())
        outcome = decide(draft)
        if draft.events:
            _land(draft, remote)
        return outcome

    return _until_it_lands(checkout, attempt)


def sync(checkout: Checkout, restore: bool = False) -> Synced:
    def attempt(state: State) -> Synced:
        remote = remote_of(state)
        return _caught_up(state, remote, restore) if remote else Synced("local")

    return _until_it_lands(checkout, attempt)


def latest(checkout: Checkout) -> State:
    """The state that a write would be decided on."""
    state = State(checkout)
    if state.project.remote:
        _warn_of(sync(checkout))
        state = State(checkout)
    return state.sound()


def remote_of(state: State) -> Remote | None:
    project = state.project
    return Remote(state.checkout, project.remote, project.integrator) if project.remote else None


def _until_it_lands(checkout: Checkout, attempt: Callable[[State], T]) -> T:
    if standing_of(checkout) == DEFAULTS:
        raise needs_init(checkout, "the ledger")
    ledger_ref.require_writable(checkout)
    deadline, pause = time.monotonic() + DEADLINE, 0.02
    reason = "another taskfence command in this clone is writing it"
    while time.monotonic() < deadline:
        # The lock only spares this clone's writers from racing; the swap is what keeps them safe.
        with storage.Lock(checkout.local("ledger.lock"), wait=False) as turn:
            if not turn.busy:
                try:
                    outcome = attempt(State(checkout))
                except _LostRace as race:
                    reason = str(race) or "others kept moving it first"
                else:
                    open_board(checkout)  # So that no hook has to wait for the rebuild.
                    return outcome
        import random

        time.sleep(random.uniform(0, pause))
        pause = min(pause * 2, 0.1 if turn.busy else 1.0)
    raise TaskfenceError(
        f"could not write the ledger within {DEADLINE:.0f} seconds: {reason}",
        "Nothing was changed. Try again.",
    )


def _caught_up(state: State, remote: Remote, restore: bool = False) -> Synced:
    if synced := catch_up(state, remote, restore):
        return synced
    raise _LostRace(remote.last_refusal)


def _warn_of(synced: Synced) -> None:
    if synced.warning:
        print(f"taskfence: {with_hints(synced.warning, synced.hints)}", file=sys.stderr)


def _land(draft: Draft, remote: Remote | None) -> None:
    checkout, ledger = draft.state.checkout, draft.state.ledger
    commit = ledger.commit(draft.events, shared=remote is not None)
    if remote:
        ledger_ref.require_unlocked(checkout)
        if not remote.swap_ledger(ledger.head, commit, draft.pushes):
            raise _LostRace(remote.last_refusal)
    if not ledger_ref.swap(checkout, ledger.head, commit) and not remote:
        raise _LostRace
