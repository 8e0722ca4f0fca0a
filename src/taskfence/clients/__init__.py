"""The coding agents' clients. To add one, add a module here that subclasses `Client`.

Every hook call loads all of them, so at their top they import only `client` and `os`.
"""

from __future__ import annotations

import os

from taskfence.clients.client import AFTER, BEFORE, END, PROMPT, START, STOP, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.clients.client import Json  # noqa: TC004

__all__ = ["AFTER", "BEFORE", "END", "PROMPT", "START", "STOP", "Client", "Json"]

_NOT_CLIENTS = ("__init__", "payloads", "gemini_paths")


def _discover() -> dict[str, Client]:
    for file in sorted(os.listdir(__path__[0])):
        module, _, extension = file.partition(".")
        if extension == "py" and module not in _NOT_CLIENTS:
            __import__(f"{__name__}.{module}")
    return {kind.name: kind() for kind in Client.__subclasses__()}


CLIENTS = _discover()
# Any of these marks an agent's shell. The first is a convention that belongs to no one client.
AGENT_VARIABLES = ("AI_AGENT", *(name for each in CLIENTS.values() for name in each.variables))


def sender_of(payload: Json, named: Client) -> Client:
    """Some clients also run the hooks in another's settings, so `named` need not be the sender."""
    for client in CLIENTS.values():
        if client.signed(payload):
            return client
    event = str(payload.get("hook_event_name"))
    return next((each for each in (named, *CLIENTS.values()) if event in each.events), named)


def policy_files() -> tuple[str, ...]:
    """The files through which an agent could turn its own hooks off."""
    return tuple(path for client in CLIENTS.values() for path in client.policy_files)


def skill_folders() -> tuple[str, ...]:
    """Where the clients look for `NAME/SKILL.md`, below a checkout or a home folder."""
    return tuple(folder for client in CLIENTS.values() for folder in client.skill_folders)


def conversation_in(environ: Mapping[str, str]) -> str:
    """The conversation that a shell's variables name, if they name one."""
    most_exact_first = sorted(CLIENTS.values(), key=lambda each: not each.shell_names_subagents)
    return next(filter(None, (each.conversation_in(environ) for each in most_exact_first)), "")


def may_have_run(conversation: str, environ: Mapping[str, str]) -> bool:
    """Whether a shell with these variables could be this conversation's.

    A client that was started in another's shell leaves the marks of both.
    """
    marked = [each for each in CLIENTS.values() if any(map(environ.get, each.variables))]
    return not marked or any(each.may_have_run(conversation, environ) for each in marked)
