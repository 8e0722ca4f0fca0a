"""A client's settings file, with and without taskfence's hooks."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from taskfence.clients import Client
from taskfence.errors import TaskfenceError
from taskfence.git.hook_files import LAUNCHER
from taskfence.merging.keys import json_file
from taskfence.store import hook_scripts, user_files
from taskfence.store.installation import GLOBAL_LAUNCHER

Json = dict[str, Any]
_BYTE_ORDER_MARK = "\ufeff"


class Settings:
    """`data` is the file's content, or None where there is no file.

    In a repository at the home folder one file holds both the project's hooks and the global ones.
    Each kind counts the other among the user's.
    """

    def __init__(self, client: Client, path: Path, data: bytes | None, is_global: bool) -> None:
        self.client, self.path, self.data, self.is_global = client, path, data, is_global
        self._entries = hook_scripts.entries(client, is_global)
        self._sign = sign_of_ours(is_global)
        try:
            self._as_saved = (data or b"").decode()
            self._text = self._as_saved.removeprefix(_BYTE_ORDER_MARK)
            self._text = self._text if self._text.strip() else "{}\n"
            # Where the two kinds of line ending are mixed, each line keeps its own.
            self._is_crlf = self._text.count("\r\n") == self._text.count("\n") > 0
            if self._is_crlf:
                self._text = self._text.replace("\r\n", "\n")
            if not client.allows_comments:
                json.loads(self._text)
            self.values: Json = json_file.load(self._text)
        except (ValueError, RecursionError) as error:
            raise self._unusable(f"it is not JSON ({error})") from None
        if not isinstance(self.values, dict):
            raise self._unusable("it is not a JSON object")
        self.hooks: dict[str, list[Any]] = self.values.get("hooks") or {}
        if not isinstance(self.hooks, dict):
            raise self._unusable('"hooks" is not an object')
        for event in self._entries:
            if not isinstance(self.hooks.get(event, []), list):
                raise self._unusable(f'"hooks.{event}" is not a list')

    @property
    def has_ours(self) -> bool:
        return self._sign in repr(self.hooks)

    def missing_events(self) -> list[str]:
        """Those whose entry is absent, or is not as this taskfence writes it."""
        return hook_scripts.missing_events(self.client, self.hooks, self.is_global)

    def with_ours(self) -> bytes:
        """Entries that are right stay in their places, by which a client may have approved them."""
        hooks = self._hooks_without_ours(keeping=self._entries)
        for event, entries in self._entries.items():
            present = hooks.get(event, [])
            hooks[event] = present + [entry for entry in entries if entry not in present]
        if self.data and hooks == self.hooks:
            return self.data
        needed = self.client.settings_keys.items()
        keys = {key: value for key, value in needed if key not in self.values}
        return self._holding(self.values | keys | {"hooks": hooks})

    def without_ours(self, before: Json) -> bytes:
        """What this leaves empty goes, unless it was already empty in the values from `before`."""
        rest, had = self._hooks_without_ours(keeping={}), before.get("hooks") or {}
        events = (each for each in self.hooks if each in rest or had.get(each) == [])
        hooks = {event: rest.get(event, []) for event in events}
        if hooks or self.client.settings_keys or before.get("hooks") == {}:
            return self._holding(self.values | {"hooks": hooks})
        return self._holding({key: each for key, each in self.values.items() if key != "hooks"})

    def users_part(self) -> tuple[Json, list[str]]:
        """The values and comments that are the same whichever taskfence added its entries."""
        hooks = {key: each for key, each in self._hooks_without_ours(keeping={}).items() if each}
        return self.values | {"hooks": hooks}, json_file.comments(self._text)

    def _hooks_without_ours(self, keeping: dict[str, list[Json]]) -> dict[str, list[Any]]:
        hooks = {}
        for event, entries in self.hooks.items():
            if not isinstance(entries, list) or self._sign not in repr(entries):
                hooks[event] = entries
            elif others := _without_ours(entries, self._sign, keeping.get(event, [])):
                hooks[event] = others
        return hooks

    def _holding(self, values: Json) -> bytes:
        """The file with these values, and all else as its author wrote it."""
        indent = found[0] if (found := re.search(r'(?m)^[ \t]+(?=")', self._text)) else "  "
        model = json.dumps(values, indent=indent, ensure_ascii=False, default=float)
        text = json_file.rewrite(self._text, values, [model])
        if lost := Counter(json_file.comments(self._text)) - Counter(json_file.comments(text)):
            raise self._unusable(f"the comment {min(lost)} would be lost; move it to the top")
        if self._is_crlf:
            text = text.replace("\n", "\r\n")
        return (_BYTE_ORDER_MARK * self._as_saved.startswith(_BYTE_ORDER_MARK) + text).encode()

    def _unusable(self, cause: str) -> TaskfenceError:
        return TaskfenceError(
            f"cannot use {self.path}: {cause}.", "Correct that file, then run this again."
        )


class Plugin:
    """The file of a client that has plugins in place of hooks. All of it is taskfence's."""

    def __init__(self, client: Client, path: Path, data: bytes | None, is_global: bool) -> None:
        self.client, self.path, self.data, self.is_global = client, path, data, is_global
        self.values: Json = {}
        self.has_ours = sign_of_ours(is_global).encode() in (data or b"")

    def missing_events(self) -> list[str]:
        return [] if self.data == self.with_ours() else [self.client.before_event]

    def with_ours(self) -> bytes:
        if self.data and not self.has_ours:
            raise TaskfenceError(
                f"cannot use {self.path}: it is not taskfence's plugin.",
                "Give that file another name, then run this again.",
            )
        return hook_scripts.plugin(self.client, self.is_global)

    def without_ours(self, before: Json) -> bytes:
        return b""

    def users_part(self) -> None:
        return None


def read_settings(client: Client, path: Path, is_global: bool = False) -> Settings | Plugin:
    return (Plugin if client.plugin else Settings)(client, path, user_files.read(path), is_global)


def restore(now: Settings | Plugin, original: str | None) -> None:
    """Put back the file's text from before `init`, or no file, unless it was edited since."""

    def holding(data: bytes | None) -> Settings | Plugin:
        return type(now)(now.client, now.path, data, now.is_global)

    before = holding(None if original is None else original.encode())
    if now.users_part() != holding(before.with_ours()).users_part():
        user_files.write(now.path, now.without_ours(before.values))
    elif before.data is None:
        now.path.resolve().unlink()
    else:
        user_files.write(now.path, before.data)


def sign_of_ours(is_global: bool) -> str:
    """What each of taskfence's entries holds, whichever version wrote it."""
    return GLOBAL_LAUNCHER if is_global else LAUNCHER


def _without_ours(entries: list[Any], sign: str, keeping: list[Json]) -> list[Any]:
    """An entry is a hook, or a group of hooks that share a matcher."""
    kept = []
    for entry in entries:
        if entry in keeping or not isinstance(entry, dict) or sign not in repr(entry):
            kept.append(entry)
        elif others := _without_ours(entry.get("hooks", []), sign, []):
            kept.append(entry | {"hooks": others})
    return kept
