"""Gathering the facts that say who is acting. A conversation is `SESSION` or `SESSION/SUBAGENT`."""

from __future__ import annotations

import os

from taskfence.core.actor import resolve_actor
from taskfence.core.text import owner_name
from taskfence.repo import presence

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.actor import Actor
    from taskfence.guards.scene import Scene

OWNER_VARIABLE = "TASKFENCE_OWNER"
OVERRIDE_VARIABLE = "TASKFENCE_OVERRIDE"
SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
    "COPILOT_AGENT_SESSION_ID",
)
AGENT_VARIABLES = (
    *SESSION_VARIABLES,
    "AI_AGENT",
    "CLAUDECODE",
    "CODEX_CI",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
)


def in_agent_shell() -> bool:
    return any(os.environ.get(name) for name in AGENT_VARIABLES)


def session_of(conversation: str) -> str:
    return conversation.partition("/")[0]


def person_actor(scene: Scene, as_name: str = "") -> Actor:
    host = scene.board.worktree_holder(scene.checkout.name)
    names = (as_name, os.environ.get(OWNER_VARIABLE, ""), host.owner if host else "")
    return resolve_actor(scene.board, names, lambda: person(scene))


def agent_actor(
    scene: Scene, conversation: str, as_name: str = "", stands_here: bool = True
) -> Actor:
    names: tuple[str, ...] = (as_name, *given_names(scene, conversation))
    if stands_here and not any(names):
        names = (_name_by_worktree(scene, conversation),)
    return resolve_actor(scene.board, names, lambda: person(scene), True, conversation)


def given_names(scene: Scene, conversation: str) -> tuple[str, str]:
    """The names that a conversation has wherever it stands, the stronger first."""
    launched_as = os.environ.get(OWNER_VARIABLE, "").strip()
    if not conversation:
        return launched_as, ""
    own = presence.binding(scene.checkout, conversation) or ""
    session = session_of(conversation)
    if session == conversation:
        return launched_as, own
    # A subagent that claimed a task is an owner apart, whatever its parent was launched as.
    return own, launched_as or presence.binding(scene.checkout, session) or ""


def person(scene: Scene) -> str:
    """Whom this clone's git config names."""
    keys = r"^(taskfence\.owner|user\.email)$"
    found = scene.checkout.git.run("config", "-z", "--get-regexp", keys, ok=(0, 1))
    config = dict(entry.partition("\n")[::2] for entry in found.fields)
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
