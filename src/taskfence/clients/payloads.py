"""From a hook's input to the one form of tool call that the guard judges."""

from __future__ import annotations

import os

from taskfence.clients import BEFORE, CLIENTS
from taskfence.errors import TaskfenceError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from taskfence.clients import Claude, Json

MAX_BYTES = 64 << 20

_EVENTS = {name: event for client in CLIENTS.values() for name, event in client.events.items()}
_FILE_TOOLS = {tool for client in CLIENTS.values() for tool in client.file_tools}
_SHELL_TOOLS = {tool for client in CLIENTS.values() for tool in client.shell_tools}
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file", "target_notebook")
_FOLDER_KEYS = ("dir_path", "working_directory", "workdir", "cwd", "directory")
_PATCH_START = "*** Begin Patch"


class Malformed(TaskfenceError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the hook's input is malformed: {cause}.", "Try the call again.")


class ToolCall:
    """A writing call has a shell `command`, a `patch` or `files`. `folder` is where it runs."""

    def __init__(self, payload: Json, client: Claude) -> None:
        fields = client.in_common_terms(payload)
        self.event_name = _text(fields, "hook_event_name")
        self.event = _EVENTS.get(self.event_name, "") if self.event_name else BEFORE
        parts = (_text(fields, "session_id"), _text(fields, "agent_id"))
        self.conversation = "/".join(filter(None, parts))
        self.cwd = self.folder = os.path.realpath(_text(fields, "cwd") or ".")
        self.command = self.patch = ""
        self.files: list[str] = []
        self.tool = _text(fields, "tool_name")
        self._id = _text(fields, "tool_use_id")
        if self.event == BEFORE and not self.tool:
            raise Malformed("it names no tool")
        try:
            if self.tool in _SHELL_TOOLS:
                self._read_shell(_arguments(fields))
            elif self.tool in _FILE_TOOLS:
                self._read_files(_arguments(fields))
        except Malformed:
            if self.event == BEFORE:  # Afterwards there is nothing left to deny.
                raise

    @property
    def id(self) -> str:
        """The same before and after the call, also for a client that numbers none."""
        return f"{self.conversation}\0{self._id or self.command}"

    def _read_shell(self, arguments: Json) -> None:
        words = arguments.get("command", arguments.get("cmd"))
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            from taskfence.core.text import command

            words = command(*words)
        if not isinstance(words, str):
            raise Malformed(f"the {self.tool} call has no command")
        self.command = words
        if folder := next(filter(None, (_text(arguments, key) for key in _FOLDER_KEYS)), ""):
            self.folder = os.path.realpath(os.path.join(self.cwd, folder))

    def _read_files(self, arguments: Json) -> None:
        if arguments.get("command") == "view":
            return
        edits = arguments.get("edits")
        for edit in (arguments, *(edits if isinstance(edits, list) else ())):
            names = (_text(edit, key) for key in _PATH_KEYS if isinstance(edit, dict))
            self.files += [
                os.path.join(self.cwd, os.path.expanduser(name)) for name in names if name
            ]
        if not self.files:
            texts = (value for value in arguments.values() if isinstance(value, str))
            self.patch = next((text for text in texts if _PATCH_START in text), "")
            if not self.patch:
                raise Malformed(f"the {self.tool} call names no file")


def read_payload(data: bytes) -> Json:
    if len(data) > MAX_BYTES:
        raise Malformed("it is larger than 64 MiB")
    try:
        payload = _parse_json(data.decode("utf-8", "surrogateescape").lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise Malformed("it is not a JSON object")
    return payload


def _arguments(fields: Json) -> Json:
    arguments = fields.get("tool_input")
    if isinstance(arguments, str):
        try:
            arguments = _parse_json(arguments)
        except ValueError:
            pass
    if isinstance(arguments, str) and _PATCH_START in arguments:
        return {"patch": arguments}
    if not isinstance(arguments, dict):
        raise Malformed("the tool's input is not an object")
    return arguments


def _text(fields: Json, key: str) -> str:
    value = fields.get(key)
    if value is None:
        return ""
    if not isinstance(value, str) or "\0" in value:
        raise Malformed(f"{key} is not text")
    return value


class _JsonSettings:
    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def _parse_json(text: str) -> Any:
    """Importing `json` doubles Python's start-up, so its C scanner is tried on its own first."""
    text = text.strip()
    try:
        from _json import make_scanner

        value, end = make_scanner(_JsonSettings)(text, 0)  # type: ignore[arg-type]
        if end == len(text):
            return value
    except (ImportError, StopIteration, SystemError, ValueError):
        pass
    import json

    return json.loads(text)
