"""The scripts of `hooks/`, and the entries in a client's settings, as `init` would write them now.

A hook compares them with what is installed, so this module is as lean as the guards.
"""

from __future__ import annotations

import os
import zlib

from taskfence import clients
from taskfence.clients.client import AFTER, TIMEOUT_SECONDS
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Client, Json

_CLIENTS_FOLDER = clients.__path__[0]
PACKAGE = os.path.dirname(_CLIENTS_FOLDER)
_IN_THE_GIT_DIRECTORY = ("launcher", "git-hook", "follow-rules", "keep-settings")


def render(name: str, **values: str) -> str:
    """A script, with its `@PLACEHOLDERS@` filled in."""
    shipped = f"{PACKAGE}/hooks"
    folder = shipped if os.path.isdir(shipped) else f"{PACKAGE}/../../hooks"  # An editable install.
    return _filled(f"{folder}/{name}", values)


def client_command(client: Client, may_be_skipped: bool = False) -> str:
    moment = " after" if may_be_skipped else ""
    script = render("client-command", client=client.name, moment=moment, start=client.start_folder)
    lines = (line.strip() for line in script.splitlines())
    command = " ".join(line for line in lines if not line.startswith("#"))
    if client.uses_any_shell:
        command = "exec sh -c '{}'".format(command.replace("'", "'\"'\"'"))
    # Cursor appends a here-document, which would go to the last statement alone.
    return f"{{ {command}; }}" if client.lends_its_hooks else command


def entries(client: Client) -> dict[str, list[Json]]:
    """By event."""
    usual, after = client_command(client), client_command(client, client.hears_before_a_call)
    found: dict[str, list[Json]] = {}
    for event, matcher in client.guard_hooks:
        command = after if client.events[event] == AFTER else usual
        found.setdefault(event, []).append(client.entry(event, matcher, command))
    return found


def missing_events(client: Client, hooks: Json) -> list[str]:
    """Those for which the `hooks` of a settings file lack an entry."""
    lists = {event: found for event, found in hooks.items() if isinstance(found, list)}
    return [
        event
        for event, wanted in entries(client).items()
        if not all(entry in lists.get(event, ()) for entry in wanted)
    ]


def plugin(client: Client) -> bytes:
    values = {
        "command": quick_json.dumps(client_command(client)),
        "timeout": str(TIMEOUT_SECONDS * 1000),
        "variable": quick_json.dumps(client.session_variable),
    }
    return _filled(f"{_CLIENTS_FOLDER}/{client.plugin}", values).encode()


def edition() -> int:
    """A checksum that differs between two versions of taskfence if they install different hooks."""
    scripts = [render(name) for name in _IN_THE_GIT_DIRECTORY]
    settings = [entries(client) for client in clients.CLIENTS.values()]
    return zlib.crc32(quick_json.dumps([scripts, settings]).encode())


def _filled(template: str, values: dict[str, str]) -> str:
    """In one pass, since a value such as a path may look like a placeholder."""
    with open(template, encoding="utf-8") as file:
        text = file.read()
    for name in values:
        text = text.replace(f"@{name.upper()}@", f"\0{name}\0")
    parts = text.split("\0")
    parts[1::2] = [values[name] for name in parts[1::2]]
    return "".join(parts)
