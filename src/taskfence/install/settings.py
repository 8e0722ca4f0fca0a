"""A client's settings file, with and without taskfence's entries."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from taskfence.clients import AFTER, Client
from taskfence.errors import TaskfenceError
from taskfence.git.hook_files import LAUNCHER
from taskfence.install import files, json_text, launcher
from taskfence.install.plugin import Plugin

Json = dict[str, Any]


class Settings:
    """`data` is the file's content, or None where there is no file."""

    def __init__(self, client: Client, path: Path, data: bytes | None) -> None:
        self.client, self.path, self.data = client, path, data
        try:
            self._text = data.decode() if data and data.strip() else "{}\n"
            bare = json_text.without_comments(self._text) if client.allows_comments else self._text
            self.values: Json = json.loads(bare.removeprefix("\ufeff"))
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"it is not JSON ({error})") from None
        if not isinstance(self.values, dict):
            raise self._unusable("it is not a JSON object")
        self.hooks: dict[str, list[Any]] = self.values.get("hooks") or {}
        if not isinstance(self.hooks, dict):
            raise self._unusable('"hooks" is not an object')
        for event, _ in client.guard_hooks + client.tracking_hooks:
            if not isinstance(self.hooks.get(event, []), list):
                raise self._unusable(f'"hooks.{event}" is not a list')

    @property
    def has_ours(self) -> bool:
        return _holds_ours(list(self.hooks.values()))

    @property
    def off_switch(self) -> str:
        """The setting in this file that turns all hooks off, if there is one."""
        for switch, off in self.client.off_switches.items():
            value: Any = self.values
            for key in switch.split("."):
                value = value.get(key) if isinstance(value, dict) else None
            if value is off or (isinstance(value, list) and off in value):
                return switch
        return ""

    def missing_events(self, hooks: Iterable[tuple[str, str]]) -> list[str]:
        """Those whose entry is absent, or is not as this taskfence writes it."""
        return list(dict.fromkeys(hook[0] for hook in hooks if not self._present(*hook)))

    def with_ours(self) -> bytes:
        """Entries that are right stay in their places, by which a client may have approved them."""
        client = self.client
        if self.data and not self.missing_events(client.guard_hooks + client.tracking_hooks):
            return self.data
        wanted = self._entries(client.guard_hooks + client.tracking_hooks)
        hooks = self._hooks_without_ours(keeping=wanted)
        for event, entries in wanted.items():
            present = hooks.get(event, [])
            hooks[event] = present + [entry for entry in entries if entry not in present]
        keys = {key: value for key, value in client.settings_keys.items() if key not in self.values}
        return self._with(keys | {"hooks": hooks})

    def without_ours(self) -> bytes:
        hooks = self._hooks_without_ours(keeping={})
        return self._with({"hooks": hooks if hooks or self.client.settings_keys else None})

    def users_part(self) -> tuple[bytes, Json]:
        """What is the same whichever version of taskfence added its entries."""
        hooks = self._hooks_without_ours(keeping={})
        return self._with({"hooks": None}), {key: each for key, each in hooks.items() if each}

    def _entries(self, hooks: Iterable[tuple[str, str]]) -> dict[str, list[Json]]:
        entries: dict[str, list[Json]] = {}
        for event, matcher in hooks:
            approved = self._present(event, matcher) if self.client.asks_for_approval else []
            entries.setdefault(event, []).append((approved or self._forms(event, matcher))[0])
        return entries

    def _present(self, event: str, matcher: str) -> list[Json]:
        entries = self.hooks.get(event, [])
        return [form for form in self._forms(event, matcher) if form in entries]

    def _forms(self, event: str, matcher: str) -> list[Json]:
        """The entries that serve, best first."""
        client = self.client
        may_skip = client.hears_before_a_call and client.events[event] == AFTER
        commands = (launcher.client_command(client, may_skip), launcher.plain_command(client))
        return [client.entry(event, matcher, command) for command in commands]

    def _hooks_without_ours(self, keeping: dict[str, list[Json]]) -> dict[str, list[Any]]:
        hooks = {}
        for event, entries in self.hooks.items():
            if not isinstance(entries, list) or not _holds_ours(entries):
                hooks[event] = entries
            elif others := _without_ours(entries, keeping.get(event, [])):
                hooks[event] = others
        return hooks

    def _with(self, changes: Json) -> bytes:
        text = self._text
        try:
            for key, value in changes.items():
                text = json_text.with_key(text, key, value)
            return text.encode()
        except ValueError as error:
            raise self._unusable(str(error)) from None

    def _unusable(self, cause: str) -> TaskfenceError:
        return TaskfenceError(
            f"cannot use {self.path}: {cause}.", "Correct that file, then run this again."
        )


def settings_in(client: Client, path: Path, data: bytes | None) -> Settings | Plugin:
    return (Plugin if client.plugin else Settings)(client, path, data)


def read_settings(client: Client, path: Path) -> Settings | Plugin:
    return settings_in(client, path, files.read(path))


def _holds_ours(entries: object) -> bool:
    return LAUNCHER in json.dumps(entries)


def _without_ours(entries: list[Any], keeping: list[Json]) -> list[Any]:
    """An entry is a hook, or a group of hooks that share a matcher."""
    kept = []
    for entry in entries:
        if entry in keeping or not isinstance(entry, dict) or not _holds_ours(entry):
            kept.append(entry)
        elif others := _without_ours(entry.get("hooks", []), []):
            kept.append(entry | {"hooks": others})
    return kept
