"""Gathering the facts that say who is acting. A conversation is `SESSION` or `SESSION/SUBAGENT`."""

from __future__ import annotations

import os

from taskfence.clients import AGENT_VARIABLES, CLIENTS
from taskfence.core.actor import name_for_claim, resolve_actor
from taskfence.core.authorship import session_of
from taskfence.core.text import owner_name
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.system import processes, storage
from taskfence.system.arguments import arguments_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients import Client
    from taskfence.core.actor import Actor
    from taskfence.guards.checkouts import GuardedCheckout


def in_agent_shell() -> bool:
    return any(os.environ.get(name) for name in AGENT_VARIABLES)


def launch_name() -> str:
    return "" if daemons_name() else _name_in_environment()


def daemons_name() -> str:
    """The name of the terminal that started a client's daemon, if that daemon runs this process.

    It names no conversation: nothing shows which of them, if any, is that terminal's.
    """
    if not (name := _name_in_environment()) or not (clients := _perhaps_in_a_daemon()):
        return ""
    arguments = arguments_of(processes.caller().pid)
    return name if any(client.daemon_flag in arguments for client in clients) else ""


def person_actor(guarded: GuardedCheckout, as_name: str = "") -> Actor:
    host = guarded.board.worktree_holder(guarded.checkout.name)
    names = (as_name, os.environ.get(OWNER_VARIABLE, ""), host.owner if host else "")
    return resolve_actor(guarded.board, names, lambda: person(guarded))


def agent_actor(guarded: GuardedCheckout, conversation: str, as_name: str = "") -> Actor:
    return agent_named(guarded, conversation, as_name.strip() or agent_name(guarded, conversation))


def agent_named(guarded: GuardedCheckout, conversation: str, name: str) -> Actor:
    return resolve_actor(
        guarded.board, (name,), lambda: person(guarded, conversation), True, conversation
    )


def agent_name(guarded: GuardedCheckout, conversation: str) -> str:
    """The name of a conversation that stands in this checkout."""
    return given_name(guarded, conversation) or _name_by_worktree(guarded, conversation)


def given_name(guarded: GuardedCheckout, conversation: str) -> str:
    """The name that a conversation has wherever it stands."""
    if not conversation:
        return launch_name()
    launched_as = _launched_as(guarded, conversation)
    own = guarded.conversations.binding(conversation) or ""
    session = session_of(conversation)
    if session == conversation:
        return launched_as or own
    # A subagent that claimed a task is an owner apart, whatever its parent was launched as.
    return own or launched_as or guarded.conversations.binding(session) or ""


def claimant_name(guarded: GuardedCheckout, actor: Actor, assignee: str) -> str:
    """The name that a conversation takes when it claims a task meant for `assignee`."""
    taken = not actor.owns(assignee) and guarded.conversations.is_taken(
        assignee, actor.conversation
    )
    return name_for_claim(actor.conversation, assignee, taken)


def person(guarded: GuardedCheckout, conversation: str = "") -> str:
    """Whom this clone's git config names. A conversation remembers it, which spares a process."""
    name, email = _remembered(guarded, conversation) if conversation else _configured(guarded)
    return owner_name(name) or guarded.board.role_of(email)


def _name_in_environment() -> str:
    return owner_name(os.environ.get(OWNER_VARIABLE, ""))


def _perhaps_in_a_daemon() -> list[Client]:
    return [
        client
        for client in CLIENTS.values()
        if client.daemon_flag and not client.standalone_variables.keys() & os.environ.keys()
    ]


def _launched_as(guarded: GuardedCheckout, conversation: str) -> str:
    """A command may be too far from the daemon to see it, so it goes by what the hook saw."""
    if not (name := launch_name()):
        return ""
    is_its_shell = any(
        c.conversation_in(os.environ) == conversation for c in _perhaps_in_a_daemon()
    )
    me = guarded.conversations.get(conversation) if is_its_shell else None
    return "" if me and not me.was_launched_by_name else name


def _remembered(guarded: GuardedCheckout, conversation: str) -> tuple[str, str]:
    conversations = guarded.conversations
    me = conversations.get(conversation)
    stamp = storage.stamp(f"{guarded.checkout.common_dir}/config")
    if me and me.person and me.person["stamp"] == stamp:
        return me.person["name"], me.person["email"]
    name, email = _configured(guarded)
    if me:
        conversations.update(conversation, person={"stamp": stamp, "name": name, "email": email})
    return name, email


def _configured(guarded: GuardedCheckout) -> tuple[str, str]:
    config = guarded.checkout.git.settings(r"^(taskfence\.owner|user\.email)$")
    email = config.get("user.email") or os.environ.get("GIT_AUTHOR_EMAIL", "")
    return config.get("taskfence.owner", ""), email


def _name_by_worktree(guarded: GuardedCheckout, conversation: str) -> str:
    """A conversation launched in a task's worktree is its owner. One that walks in is a stranger
    while another conversation has that name."""
    host = guarded.board.worktree_holder(guarded.checkout.name)
    if host is None:
        return ""
    walked_in = conversation and guarded.conversations.binding(conversation) is not None
    if walked_in and guarded.conversations.is_taken(host.owner, conversation):
        return ""
    return host.owner
