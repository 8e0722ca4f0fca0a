"""Gathering the facts that say who is acting. A conversation is `SESSION` or `SESSION/SUBAGENT`."""

from __future__ import annotations

import os

from taskfence.core.actor import name_for_claim, resolve_actor
from taskfence.core.text import owner_name
from taskfence.core.variables import AGENT_VARIABLES, OWNER_VARIABLE
from taskfence.repo import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.core.board import Board
    from taskfence.guards.scene import Scene
    from taskfence.repo.checkout import Checkout


def in_agent_shell() -> bool:
    return any(os.environ.get(name) for name in AGENT_VARIABLES)


def session_of(conversation: str) -> str:
    return conversation.partition("/")[0]


def person_actor(scene: Scene, as_name: str = "") -> Actor:
    host = scene.board.worktree_holder(scene.checkout.name)
    names = (as_name, os.environ.get(OWNER_VARIABLE, ""), host.owner if host else "")
    return resolve_actor(scene.board, names, lambda: person(scene))


def agent_actor(scene: Scene, conversation: str, as_name: str = "") -> Actor:
    return agent_named(scene, conversation, as_name.strip() or agent_name(scene, conversation))


def agent_named(scene: Scene, conversation: str, name: str) -> Actor:
    return resolve_actor(scene.board, (name,), lambda: person(scene), True, conversation)


def agent_name(scene: Scene, conversation: str) -> str:
    """The name of a conversation that stands in this scene."""
    return given_name(scene, conversation) or _name_by_worktree(scene, conversation)


def given_name(scene: Scene, conversation: str) -> str:
    """The name that a conversation has wherever it stands."""
    launched_as = owner_name(os.environ.get(OWNER_VARIABLE, ""))
    if not conversation:
        return launched_as
    own = presence.binding(scene.checkout, conversation) or ""
    session = session_of(conversation)
    if session == conversation:
        return launched_as or own
    # A subagent that claimed a task is an owner apart, whatever its parent was launched as.
    return own or launched_as or presence.binding(scene.checkout, session) or ""


def claimant_name(checkout: Checkout, board: Board, actor: Actor, assignee: str) -> str:
    """The name that a conversation takes when it claims a task meant for `assignee`."""
    taken = not actor.owns(assignee) and presence.is_taken(
        checkout, assignee, actor.conversation, board.stale_after
    )
    return name_for_claim(actor.conversation, assignee, taken)


def person(scene: Scene) -> str:
    """Whom this clone's git config names."""
    config = scene.checkout.git.settings(r"^(taskfence\.owner|user\.email)$")
    email = config.get("user.email") or os.environ.get("GIT_AUTHOR_EMAIL", "")
    return owner_name(config.get("taskfence.owner", "")) or scene.board.role_of(email)


def _name_by_worktree(scene: Scene, conversation: str) -> str:
    """A conversation launched in a task's worktree is its owner. One that walks in is a stranger
    while another conversation has that name."""
    host = scene.board.worktree_holder(scene.checkout.name)
    if host is None:
        return ""
    walked_in = conversation and presence.binding(scene.checkout, conversation) is not None
    if walked_in and presence.is_taken(
        scene.checkout, host.owner, conversation, scene.board.stale_after
    ):
        return ""
    return host.owner
