"""All that taskfence knows of a client. The defaults are the protocol that most of them share."""

from __future__ import annotations

import os

from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]

START, PROMPT, BEFORE, AFTER, STOP, END = "start", "prompt", "before", "after", "stop", "end"
SUBAGENT_END = "subagent end"  # A `ToolCall` gives it as the END of the subagent's conversation.
EDIT, REPLACE, REMOVE = "edit", "replace", "remove"
TIMEOUT_SECONDS = 20
# With these, `bash -c` reads no start-up file. It reads `.bashrc` if it is the outermost shell and
# its input is a socket, as Node's pipes are.
QUIET_BASH = {"BASH_ENV": "", "SHLVL": "1"}


def nested(payload: Json, *keys: str) -> object:
    """The value at a path of keys, or None."""
    value: object = payload
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text_at(payload: Json, *keys: str) -> str:
    value = nested(payload, *keys)
    return value if isinstance(value, str) else ""


class CommandResult(Value):
    """What a shell call printed. `has_failed` is None if the client does not say."""

    output: str
    has_failed: bool | None = None


class Client:
    name: str  # As in `taskfence hook NAME`.
    title: str  # As its makers write it.

    # What it sends to a hook, and how it is answered.

    events = {
        "SessionStart": START,
        "UserPromptSubmit": PROMPT,
        "PreToolUse": BEFORE,
        "PostToolUse": AFTER,
        "PostToolUseFailure": AFTER,
        "Stop": STOP,
        "SubagentStop": SUBAGENT_END,
        "SessionEnd": END,
    }
    file_tools: dict[str, str]  # What each does to the files that it names.
    shell_tools: tuple[str, ...]
    command_tools: tuple[str, ...] = ()  # Those that are judged as an `equivalent_command`.
    unread_tools: tuple[str, ...] = ()  # Parts of the names of other tools that may write.
    own_prompts: tuple[str, ...] = ()  # How the prompts begin that it sends and no person typed.
    leaves_commands_unreported = False  # It hands a running command back with no event.
    hides_its_cd = False  # Its shell keeps the folder of a `cd`, and its payloads do not say so.
    expands_home = False  # Its file tools read a leading `~` as the home folder.
    start_up_files: tuple[str, ...] = ()  # What its shell reads before a hook, beside BASH_ENV.
    tells_its_person_apart = False  # `to_its_person` is a line of its own, before the reply.

    def signed(self, payload: Json) -> bool:
        """Whether the payload bears a mark that no other client makes."""
        return False

    def in_common_terms(self, payload: Json) -> Json:
        """The payload with the keys that `ToolCall` reads."""
        return payload

    def write_kind(self, usual: str, arguments: Json) -> str:
        """What one call of a file tool does; nothing if it only reads."""
        return usual

    def files_meant(self, name: str, cwd: str, payload: Json) -> list[str]:
        """The file that a tool writes when it is given `name`; several, if that is in doubt."""
        name = os.path.expanduser(name) if self.expands_home else name
        # In a relative path, the clients take `link/..` out before the system can follow the link.
        return [name if os.path.isabs(name) else os.path.normpath(os.path.join(cwd, name))]

    def equivalent_command(self, tool: str, arguments: Json, cwd: str) -> str:
        """For one of `command_tools`: a shell line that does the same, if it changes files."""
        return ""

    def left_running(self, payload: Json) -> bool:
        """Whether the command of a shell call that has returned is still running.

        Claude Code and Copilot CLI hand a command back when asked to, or when it is slow, and
        report its end in one of their `own_prompts`. Gemini CLI reports no end. Codex hands it
        back with no event, and reports the end only if its model polls. OpenCode ends it instead.
        """
        return False

    def command_result(self, payload: Json) -> CommandResult:
        """Of a shell call that has returned."""
        return CommandResult(text_at(payload, "tool_response"))

    def shows_context(self, event: str, payload: Json) -> bool:
        """Whether the model would read a `context` reply. Not asked at a stop or an end."""
        return True

    def context(self, event: str, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}

    def to_its_person(self, event: str, text: str) -> Json:
        """The part of a reply that the person sees. Nothing if this event cannot show any."""
        return {"systemMessage": text}

    def denial(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def shell_may_print(self, environ: Mapping[str, str]) -> bool:
        """Whether the shell that it runs a hook in has a start-up file, which might print."""
        files = map(os.path.expanduser, self.start_up_files)
        return bool(environ.get("BASH_ENV")) or any(map(os.path.exists, files))

    # Its agent's shell.

    variables: tuple[str, ...] = ()  # Any of these, if set, shows that a shell is its agent's.
    session_variable = ""  # Holds the session id that the payloads have.
    variable_prefix = ""  # Of all its variables, which a scratch environment leaves out.
    shell_names_subagents = False
    script_variable = ""  # In the start hook: the path of a script that each command sources.
    # With these, it runs a conversation in its own process and not in a daemon that others share.
    standalone_variables: dict[str, str] = {}
    daemon_flag = ""  # Is among that daemon's arguments.

    def conversation_in(self, environ: Mapping[str, str]) -> str:
        return environ.get(self.session_variable, "")

    def may_have_run(self, conversation: str, environ: Mapping[str, str]) -> bool:
        return self.conversation_in(environ) in ("", conversation.partition("/")[0])

    # Its files.

    git_dir_option = ""  # Opens the git directory, which its default sandbox makes read-only.
    own_worktrees = ""  # The folder of the main checkout in which it makes worktrees.
    settings: str  # The settings file to commit.
    plugin = ""  # If the settings file is a program: its template, in this folder.
    local_settings = ""  # A second settings file, for this clone alone.
    # The user's own settings: the file, from a folder that a variable may move.
    user_settings: str
    user_folder: str
    user_folder_variable = ""
    settings_keys: Json = {}  # What a settings file needs beside "hooks".
    allows_comments = False
    off_switches: Json = {}  # Dotted keys, and the value or list item that turns our hooks off.
    # What a linked worktree must have for hooks to run: the settings "file", only that file's
    # "folder", or "nothing".
    worktree_needs = "file"
    traces: tuple[str, ...] = ()  # What a repository that it works on tends to hold.
    home_traces: tuple[str, ...] = ()  # The same, in the home folder of somebody who has run it.
    skill_folders: tuple[str, ...] = ()

    @property
    def files(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.settings, self.local_settings)))

    @property
    def user_file(self) -> str:
        folder = os.environ.get(self.user_folder_variable) or self.user_folder
        return os.path.abspath(os.path.expanduser(f"{folder}/{self.user_settings}"))

    @property
    def policy_files(self) -> tuple[str, ...]:
        return self.files

    def left_behind(self, root: str, path: str) -> bool:
        """Whether it made this file of a checkout by itself, and would make it again."""
        return False

    # Its hooks, each an event and a matcher. After a change here, users must run `init` again, and
    # approve the hook again where the client `asks_for_approval`.

    guard_hooks: tuple[tuple[str, str], ...]
    trust: str  # What its user must do before it runs them.
    user_trust = ""  # The same, for hooks in the user's own settings.
    asks_for_approval = False  # Of each hook, and again if it changes.
    # Its model reads notices before a call, so the hook after one that only reads may be skipped.
    hears_before_a_call = False
    start_folder = "."  # As a shell word: where a hook's search for the launcher begins.
    user_start_folder = "."  # The same, for a hook in the user's own settings.
    lends_its_hooks = False  # Other clients run them too.
    uses_any_shell = False  # It may hand a hook's command to the user's shell, fish included.

    def entry(self, event: str, matcher: str, command: str) -> Json:
        """One item of an event's list in its settings."""
        return ({"matcher": matcher} if matcher else {}) | {"hooks": [self.hook(event, command)]}

    def hook(self, event: str, command: str) -> Json:
        return {"type": "command", "command": command, "timeout": TIMEOUT_SECONDS}

    # What `doctor` rehearses with.

    @property
    def before_event(self) -> str:
        return next(event for event, _ in self.guard_hooks if self.events[event] == BEFORE)

    def sample_write(self, path: str) -> tuple[str, Json]:
        """A file tool, and the arguments with which it writes `path`."""
        return next(iter(self.file_tools)), {"file_path": path}

    def sample_payload(self, session: str, cwd: str, tool: str, arguments: Json) -> Json:
        call = {"hook_event_name": self.before_event, "tool_name": tool, "tool_input": arguments}
        return {"session_id": session, "cwd": cwd, **call}
