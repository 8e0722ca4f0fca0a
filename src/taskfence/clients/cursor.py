from __future__ import annotations

from taskfence.clients.client import (
    AFTER,
    BEFORE,
    EDIT,
    END,
    PROMPT,
    REMOVE,
    REPLACE,
    START,
    STOP,
    TIMEOUT_SECONDS,
    Client,
    CommandResult,
    text_at,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json

# A matcher may match anywhere in a name, so leave out the MCP tools that the others match.
_UNREAD = "^(MCP:|FetchMcpResource)(?!.*(Write|StrReplace|Delete|EditNotebook|Shell))"


class Cursor(Client):
    name = "cursor"
    title = "Cursor"

    events = {
        "sessionStart": START,
        "beforeSubmitPrompt": PROMPT,
        "preToolUse": BEFORE,
        "postToolUse": AFTER,
        "postToolUseFailure": AFTER,
        "stop": STOP,
        "sessionEnd": END,
    }
    file_tools = {"Write": REPLACE, "StrReplace": EDIT, "Delete": REMOVE, "EditNotebook": EDIT}
    shell_tools = ("Shell",)
    unread_tools = ("MCP:", "FetchMcpResource", "WriteShellStdin")
    hides_its_cd = expands_home = True

    session_variable = "CURSOR_CONVERSATION_ID"
    variables = (session_variable, "CURSOR_AGENT")
    variable_prefix = "CURSOR_"

    settings = ".cursor/hooks.json"
    user_folder, user_settings = "~/.cursor", "hooks.json"
    settings_keys = {"version": 1}
    traces = (".cursor", ".cursorrules")
    home_traces = (".cursor",)
    skill_folders = (".cursor/skills",)

    guard_hooks = (
        ("sessionStart", ""),
        ("preToolUse", "Write|StrReplace|Delete|EditNotebook|Shell"),
        ("postToolUse", "Shell"),
        ("postToolUseFailure", "Shell"),
        ("postToolUse", "Write|StrReplace|Delete|EditNotebook"),
        ("postToolUseFailure", "Write|StrReplace|Delete|EditNotebook"),
        ("beforeSubmitPrompt", ""),
        ("stop", ""),
        ("sessionEnd", ""),
        ("preToolUse", _UNREAD),
        ("postToolUse", _UNREAD),
        ("postToolUseFailure", _UNREAD),
    )
    trust = "trust this workspace"
    uses_any_shell = True
    user_start_folder = "${CURSOR_PROJECT_DIR:-.}"  # It runs those hooks in `~/.cursor`.

    def signed(self, payload: Json) -> bool:
        return "cursor_version" in payload or "conversation_id" in payload

    def in_common_terms(self, payload: Json) -> Json:
        roots = payload.get("workspace_roots")
        return payload | {
            "workspace": roots[0] if roots and isinstance(roots, list) else None,
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
        }

    def command_result(self, payload: Json) -> CommandResult:
        if payload.get("hook_event_name") == "postToolUseFailure":
            return CommandResult(text_at(payload, "error_message"), has_failed=True)
        output = text_at(payload, "tool_output")  # It is JSON, as text.
        _, found, code = output.rpartition('"exitCode":')
        has_failed = not code.lstrip().startswith("0") if found else None
        return CommandResult(output.replace("\\n", "\n"), has_failed)

    def shows_context(self, event: str, payload: Json) -> bool:
        return event in ("sessionStart", "postToolUse")

    def context(self, event: str, text: str) -> Json:
        return {"additional_context": text}

    def to_its_person(self, event: str, text: str) -> Json:
        return {}

    def denial(self, reason: str) -> Json:
        # Whatever the names say, `user_message` is what the model gets as the tool's error.
        return {"permission": "deny", "agent_message": reason, "user_message": reason}

    def entry(self, event: str, matcher: str, command: str) -> Json:
        hook = {"command": command, "timeout": TIMEOUT_SECONDS}
        return {"matcher": matcher, **hook} if matcher else hook

    def sample_payload(self, session: str, cwd: str, tool: str, arguments: Json) -> Json:
        return super().sample_payload(session, cwd, tool, arguments) | {"conversation_id": session}
