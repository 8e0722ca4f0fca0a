"""From a hook's input to the one form of tool call that the guard judges."""

from __future__ import annotations

import os

from taskfence.clients import CLIENTS
from taskfence.clients.client import AFTER, BEFORE, EDIT, END, PROMPT, REPLACE, START, SUBAGENT_END
from taskfence.core.value import Value
from taskfence.errors import TaskfenceError
from taskfence.system import quick_json, storage
from taskfence.system.paths import resolved

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Client, CommandResult, Json

MAX_BYTES = 64 << 20

# A client that runs another's hooks may use that one's names for its tools.
_FILE_TOOLS = {tool: kind for each in CLIENTS.values() for tool, kind in each.file_tools.items()}
_SHELL_TOOLS = {tool for each in CLIENTS.values() for tool in each.shell_tools}
_PATH_KEYS = ("file_path", "notebook_path", "path", "filePath", "target_file", "target_notebook")
_FOLDER_KEYS = ("dir_path", "working_directory", "workdir", "cwd", "directory")
_TEXT_KEYS = ("content", "file_text", "contents")
_OLD_KEYS = ("old_string", "old_str", "oldString")
_NEW_KEYS = ("new_string", "new_str", "newString")
_EVERYWHERE_KEYS = ("replace_all", "replaceAll", "allow_multiple")
_PATCH_START = "*** Begin Patch"


class Malformed(TaskfenceError):
    def __init__(self, cause: str) -> None:
        super().__init__(f"the hook's input is malformed: {cause}.", "Try the call again.")


class TextEdit(Value):
    """As an edit tool was given it. Some clients also accept an `old` that only nearly matches."""

    old: str
    new: str
    everywhere: bool = False


class ToolCall:
    """One event of a conversation, which is `SESSION`, or `SESSION/AGENT` for a subagent.

    A call that writes has a shell `command`, a `patch`, or `files` and their `write_kind`.
    `folder` is where it runs. For a tool that cannot be read, `command` is a stand-in.
    A prompt that `continues_turn` was typed by no person, and its `prompt` is empty.
    After a shell call, `is_left_running` says that the client handed the command back unfinished.

    Only before a call is a faulty payload an error: at any other event there is nothing to deny,
    and a denial would keep the client from stopping.
    """

    def __init__(self, payload: Json, client: Client) -> None:
        fields = client.in_common_terms(payload)
        self.client, self._fields = client.name, fields
        self.event = BEFORE
        self.event_name = self._text(fields, "hook_event_name")
        if self.event_name:
            self.event = client.events.get(self.event_name, "")
        session, agent = self._text(fields, "session_id"), self._text(fields, "agent_id")
        self.conversation = "/".join(filter(None, (session, agent)))
        if self.event == SUBAGENT_END:
            self.event = END if agent else ""
        is_in_a_turn = self.event in (START, PROMPT, BEFORE, AFTER)
        self.shows_context = is_in_a_turn and client.shows_context(self.event_name, fields)
        self.source = _source(fields) if self.event == START else ""
        prompt = self._text(fields, "prompt") if self.event == PROMPT else ""
        self.continues_turn = prompt.lstrip().startswith(client.own_prompts)
        self.prompt = "" if self.continues_turn else prompt
        cwd, self.workspace = self._text(fields, "cwd"), self._text(fields, "workspace")
        self.cwd = self.folder = resolved(cwd or self.workspace or ".")
        self.tool = self._text(fields, "tool_name")
        self.command = self.patch = self.write_kind = ""
        self.files: list[str] = []
        self.is_left_running = False
        self._edits: list[Json] = []
        names: list[str] = []
        self._id = self.tool_use_id = self._text(fields, "tool_use_id")
        self.is_shell = self.tool in _SHELL_TOOLS or self.tool.lower() == "powershell"
        self.is_where_its_shell_is = client.hides_its_cd and not cwd
        if not self.tool:
            self._fault("it names no tool")
        elif self.is_shell:
            self._read_shell(self._arguments(fields))
            self.is_left_running = self.event == AFTER and client.left_running(fields)
        elif kind := client.file_tools.get(self.tool) or _FILE_TOOLS.get(self.tool):
            arguments = self._arguments(fields)
            if kind := client.write_kind(kind, arguments):
                names = self._read_files(arguments, kind)
                meant = (client.files_meant(name, self.cwd, fields) for name in names)
                self.files = [file for files in meant for file in files]
        elif self.tool in client.command_tools:
            self.command = client.equivalent_command(self.tool, self._arguments(fields), self.cwd)
        elif any(part in self.tool for part in client.unread_tools):
            self._stand_in_for(fields.get("tool_input"))
        # The same before and after the call, even if the client gives its calls no id.
        # It is a digest, since it is stored and a command may hold a secret.
        own = self._id or self.command or self.patch or "\0".join(names)
        self.id = call_id(self.conversation, own)

    @property
    def has_failed(self) -> bool:
        """False too where the client does not say."""
        return self.event_name.endswith("Failure")

    @property
    def result(self) -> CommandResult:
        """After a shell call."""
        return CLIENTS[self.client].command_result(self._fields)

    @property
    def written_text(self) -> str | None:
        """The whole new text of the call's one file, if the tool was given that."""
        if self.write_kind != REPLACE or len(self.files) != 1:
            return None
        return _first_text(self._edits[0], _TEXT_KEYS)

    @property
    def replacements(self) -> list[TextEdit]:
        """In the call's one file, in their order. Empty, unless the tool quotes every one."""
        if self.write_kind != EDIT or len(self.files) != 1:
            return []
        found = []
        for edit in self._edits[1:] or self._edits:
            old, new = _first_text(edit, _OLD_KEYS), _first_text(edit, _NEW_KEYS)
            if old is None or new is None:
                return []
            everywhere = any(edit.get(key) is True for key in _EVERYWHERE_KEYS)
            found.append(TextEdit(old, new, everywhere))
        return found

    def _read_shell(self, arguments: Json) -> None:
        words = arguments.get("command", arguments.get("cmd"))
        if isinstance(words, list) and all(isinstance(word, str) for word in words):
            from taskfence.core.text import command

            words = command(*words)
        if isinstance(words, str):
            self.command = words
        else:
            self._fault(f"the {self.tool} call has no command")
        if self.tool not in _SHELL_TOOLS:
            from taskfence.clients.unread import powershell

            self._id = self._id or self.command
            self.command = powershell.stand_in(self.command)
        folders = (self._text(arguments, key) for key in _FOLDER_KEYS)
        if folder := next(filter(None, folders), ""):
            self.folder = resolved(os.path.normpath(os.path.join(self.cwd, folder)))
            self.is_where_its_shell_is = False

    def _stand_in_for(self, arguments: object) -> None:
        from taskfence.clients.unread import mcp

        arguments = _decoded(arguments)
        self._id = self._id or f"{self.tool}{arguments}"
        given = arguments if isinstance(arguments, dict) else {}
        self.command = mcp.stand_in(self.tool, given, self.cwd)

    def _read_files(self, arguments: Json, kind: str) -> list[str]:
        """Returns the files' names as the tool was given them."""
        edits = arguments.get("edits")
        listed = edits if isinstance(edits, list) else ()
        self._edits = [arguments, *(edit for edit in listed if isinstance(edit, dict))]
        given = (self._text(edit, key) for edit in self._edits for key in _PATH_KEYS)
        if names := list(dict.fromkeys(filter(None, given))):
            self.write_kind = kind
            return names
        texts = (value for value in arguments.values() if isinstance(value, str))
        self.patch = next((text for text in texts if _PATCH_START in text), "")
        if not self.patch:
            self._fault(f"the {self.tool} call names no file")
        return []

    def _arguments(self, fields: Json) -> Json:
        arguments = _decoded(fields.get("tool_input"))
        if isinstance(arguments, str) and _PATCH_START in arguments:
            return {"patch": arguments}
        if isinstance(arguments, dict):
            return arguments
        self._fault("the tool's input is not an object")
        return {}

    def _text(self, fields: Json, key: str) -> str:
        value = fields.get(key)
        if isinstance(value, str) and "\0" not in value:
            return value
        if value is not None:
            self._fault(f"{key} is not text")
        return ""

    def _fault(self, cause: str) -> None:
        if self.event == BEFORE:
            raise Malformed(cause)


def read_payload(data: bytes) -> Json:
    if len(data) > MAX_BYTES:
        raise Malformed("it is larger than 64 MiB")
    try:
        payload = quick_json.loads(data.decode("utf-8", "surrogateescape").lstrip("\ufeff"))
    except (ValueError, RecursionError) as error:
        raise Malformed(f"it is not JSON ({error})") from None
    if not isinstance(payload, dict):
        raise Malformed("it is not a JSON object")
    return payload


def _decoded(arguments: object) -> object:
    """Some clients send a tool's arguments as JSON inside the JSON."""
    try:
        return quick_json.loads(arguments) if isinstance(arguments, str) else arguments
    except ValueError:
        return arguments


def _first_text(arguments: Json, keys: tuple[str, ...]) -> str | None:
    return next((text for text in map(arguments.get, keys) if isinstance(text, str)), None)


def _source(fields: Json) -> str:
    source = str(fields.get("source"))
    return source if source in ("clear", "compact", "resume") else "startup"


def call_id(conversation: str, own: str) -> str:
    """`own` may be a whole command, secrets and all, so only its digest is kept."""
    return f"{conversation}\0{storage.digest(own.encode('utf-8', 'replace')):x}"
