"""Gathering the facts that say who is acting. A conversation is `SESSION` or `SESSION/SUBAGENT`."""

from __future__ import annotations

import os

from taskfence.clients import AGENT_VARIABLES
from taskfence.core.actor import name_for_claim, resolve_actor
from taskfence.core.text import owner_name
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.store.conversations import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.guards.checkouts import GuardedCheckout


def in_agent_shell() -> bool:
    return any(os.environ.get(name) for name in AGENT_VARIABLES)


def session_of(conversation: str) -> str:
    return conversation.partition("/")[0]


def person_actor(guarded: GuardedCheckout, as_name: str = "") -> Actor:
    host = guarded.board.worktree_holder(guarded.checkout.name)
    names = (as_name, os.environ.get(OWNER_VARIABLE, ""), host.owner if host else "")
    return resolve_actor(guarded.board, names, lambda: person(guarded))


def agent_actor(guarded: GuardedCheckout, conversation: str, as_name: str = "") -> Actor:
    return agent_named(guarded, conversation, as_name.strip() or agent_name(guarded, conversation))


def agent_named(guarded: GuardedCheckout, conversation: str, name: str) -> Actor:
    return resolve_actor(guarded.board, (name,), lambda: person(guarded), True, conversation)


def agent_name(guarded: GuardedCheckout, conversation: str) -> str:
    """The name of a conversation that stands in this scene."""
    return given_name(guarded, conversation) or _name_by_worktree(guarded, conversation)


def given_name(guarded: GuardedCheckout, conversation: str) -> str:
    """The name that a conversation has wherever it stands."""
    launched_as = owner_name(os.environ.get(OWNER_VARIABLE, ""))
    if not conversation:
        return launched_as
    own = presence.binding(guarded.checkout, conversation) or ""
    session = session_of(conversation)
    if session == conversation:
        return launched_as or own
    # A subagent that claimed a task is an owner apart, whatever its parent was launched as.
    return own or launched_as or presence.binding(guarded.checkout, session) or ""


def claimant_name(checkout: Checkout, board: Board, actor: Actor, assignee: str) -> str:
    """The name that a conversation takes when it claims a task meant for `assignee`."""
    taken = not actor.owns(assignee) and presence.is_taken(
        checkout, assignee, actor.conversation, board.stale_after
    )
    return name_for_claim(actor.conversation, assignee, taken)


def person(guarded: GuardedCheckout) -> str:
    """Whom this clone's git config names."""
    config = guarded.checkout.git.settings(r"^(taskfence\.owner|user\.email)$")
    email = config.get("user.email") or os.environ.get("GIT_AUTHOR_EMAIL", "")
    return owner_name(config.get("taskfence.owner", "")) or guarded.board.role_of(email)


def _name_by_worktree(guarded: GuardedCheckout, conversation: str) -> str:
    """A conversation launched in a task's worktree is its owner. One that walks in is a stranger
    while another conversation has that name."""
    host = guarded.board.worktree_holder(guarded.checkout.name)
    if host is None:
        return ""
    walked_in = conversation and presence.binding(guarded.checkout, conversation) is not None
    if walked_in and presence.is_taken(
        guarded.checkout, host.owner, conversation, guarded.board.stale_after
    ):
        return ""
    return host.owner
