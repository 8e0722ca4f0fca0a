"""A client's settings file, with and without taskfence's entries."""

import json
from pathlib import Path
from typing import Any

from taskfence.errors import TaskfenceError
from taskfence.install import files, json_text, launcher
from taskfence.install.clients import Client, Json

_COMMAND_KEYS = ("command", "bash")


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
        for event in client.template["hooks"]:
            if not isinstance(self.hooks.get(event, []), list):
                raise self._unusable(f'"hooks.{event}" is not a list')

    @classmethod
    def read(cls, client: Client, path: Path) -> "Settings":
        return cls(client, path, files.read(path))

    @property
    def has_ours(self) -> bool:
        return any(map(self.commands, self.hooks))

    @property
    def off_switch(self) -> str:
        """The setting in this file that turns all hooks off, if there is one."""
        if self.values.get("disableAllHooks") is True:
            return "disableAllHooks"
        config = self.values.get("hooksConfig")
        is_off = isinstance(config, dict) and config.get("enabled") is False
        return "hooksConfig.enabled" if is_off else ""

    @property
    def missing_events(self) -> list[str]:
        """Those whose entry is absent, or is not as this taskfence writes it."""
        wanted = self.client.template["hooks"]
        return [
            event for event, [entry] in wanted.items() if entry not in self.hooks.get(event, [])
        ]

    def commands(self, event: str) -> list[str]:
        """Ours, for one event."""
        return _our_commands(self.hooks.get(event))

    def with_ours(self) -> bytes:
        if self.data and not self.missing_events:
            return self.data
        template, hooks = self.client.template, self._others_hooks()
        for event, entries in template["hooks"].items():
            hooks[event] = hooks.get(event, []) + entries
        absent = {key: value for key, value in template.items() if key not in self.values}
        return self._with(absent | {"hooks": hooks})

    def without_ours(self) -> bytes:
        hooks = self._others_hooks()
        return self._with({"hooks": hooks if hooks or "version" in self.values else None})

    def _others_hooks(self) -> dict[str, list[Any]]:
        return {
            event: _without_ours(entries) if self.commands(event) else entries
            for event, entries in self.hooks.items()
            if not self.commands(event) or _without_ours(entries)
        }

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


def _our_commands(entries: Any) -> list[str]:
    """An entry is a hook, or a group of hooks that share a matcher."""
    found = []
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            commands = (str(entry.get(key)) for key in _COMMAND_KEYS)
            found += [command for command in commands if launcher.NAME in command]
            found += _our_commands(entry.get("hooks"))
    return found


def _without_ours(entries: list[Any]) -> list[Any]:
    kept = []
    for entry in entries:
        if not _our_commands([entry]):
            kept.append(entry)
        elif others := _without_ours(entry.get("hooks", [])):
            kept.append(entry | {"hooks": others})
    return kept
