"""The scripts of `hooks/`, and the entries in a client's settings, as `init` would write them now.

A hook compares them with what is installed, so this module is as lean as the guards.
"""

from __future__ import annotations

import os
import zlib
from functools import cache

from taskfence import clients
from taskfence.clients.client import AFTER, START, TIMEOUT_SECONDS
from taskfence.git.listing import BY_ANY_INDEX
from taskfence.store.installation import GLOBAL_LAUNCHER
from taskfence.system import quick_json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Client, Json

_CLIENTS_FOLDER = clients.__path__[0]
PACKAGE = os.path.dirname(_CLIENTS_FOLDER)
_INSTALLED = ("launcher", "find-repository", "git-hook", "follow-rules", "keep-settings")
_NO_LAUNCHER = (
    "taskfence: its launcher is gone, so nothing is guarded. "
    "Run taskfence init --global, or take its hooks out of your settings."
)


def render(name: str, **values: str) -> str:
    """A script, with its `@PLACEHOLDERS@` filled in."""
    return _filled(_script(name), values)


def client_command(client: Client, is_global: bool = False, event: str = "") -> str:
    kind = client.events.get(event)
    warning = quick_json.dumps(warning_reply(client, event, _NO_LAUNCHER))
    script = render(
        "global-command" if is_global else "client-command",
        client=client.name,
        moment=" after" if kind == AFTER and client.hears_before_a_call else "",
        start=client.start_folder,
        launcher=GLOBAL_LAUNCHER,
        warning=f"echo '{warning}';" if kind == START else "",
    )
    lines = (line.strip() for line in script.splitlines())
    command = " ".join(line for line in lines if line and not line.startswith("#"))
    if client.uses_any_shell:
        command = "exec sh -c '{}'".format(command.replace("'", "'\"'\"'"))
    # Cursor appends a here-document, which would go to the last statement alone.
    return f"{{ {command}; }}" if client.lends_its_hooks else command


def warning_reply(client: Client, event: str, text: str) -> Json:
    """It goes to the model and, if the client can show it, to the person."""
    reply = client.context(event, text)
    return reply | {"systemMessage": text} if "hookSpecificOutput" in reply else reply


def entries(client: Client, is_global: bool = False) -> dict[str, list[Json]]:
    """By event."""
    commands = {
        event: client_command(client, is_global, event) for event in dict(client.guard_hooks)
    }
    found: dict[str, list[Json]] = {}
    for event, matcher in client.guard_hooks:
        found.setdefault(event, []).append(client.entry(event, matcher, commands[event]))
    return found


def missing_events(client: Client, hooks: Json, is_global: bool = False) -> list[str]:
    """Those for which the `hooks` of a settings file lack an entry."""
    lists = {event: found for event, found in hooks.items() if isinstance(found, list)}
    return [
        event
        for event, wanted in entries(client, is_global).items()
        if not all(entry in lists.get(event, ()) for entry in wanted)
    ]


def plugin(client: Client, is_global: bool = False) -> bytes:
    values = {
        "command": quick_json.dumps(client_command(client, is_global)),
        "timeout": str(TIMEOUT_SECONDS * 1000),
        "variable": quick_json.dumps(client.session_variable),
    }
    return _filled(_text_of(f"{_CLIENTS_FOLDER}/{client.plugin}"), values).encode()


def edition() -> int:
    """A checksum that differs between two versions of taskfence if they install different hooks."""
    scripts = [render(name) for name in _INSTALLED]
    settings = [entries(client) for client in clients.CLIENTS.values()]
    return zlib.crc32(quick_json.dumps([scripts, settings, BY_ANY_INDEX]).encode())


@cache
def _script(name: str) -> str:
    shipped = f"{PACKAGE}/hooks"
    folder = shipped if os.path.isdir(shipped) else f"{PACKAGE}/../../hooks"  # An editable install.
    return _text_of(f"{folder}/{name}")


def _text_of(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def _filled(text: str, values: dict[str, str]) -> str:
    """In one pass, since a value such as a path may look like a placeholder."""
    for name in values:
        text = text.replace(f"@{name.upper()}@", f"\0{name}\0")
    parts = text.split("\0")
    parts[1::2] = [values[name] for name in parts[1::2]]
    return "".join(parts)
