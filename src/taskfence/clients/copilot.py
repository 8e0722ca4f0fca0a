"""Copilot CLI has two dialects: its own, and the common one for hooks in another's settings."""

from __future__ import annotations

from taskfence.clients.client import (
    AFTER,
    BEFORE,
    EDIT,
    END,
    PROMPT,
    QUIET_BASH,
    REPLACE,
    START,
    STOP,
    SUBAGENT_END,
    TIMEOUT_SECONDS,
    Client,
    CommandResult,
    text_at,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.clients.client import Json

# Its own dialect names no event. The first of these keys that a payload has gives it away.
_EVENT_BY_KEY = {
    "toolResult": "postToolUse",
    "toolName": "preToolUse",
    "toolArgs": "preToolUse",
    "source": "sessionStart",
    "prompt": "userPromptSubmitted",
    "response": "subagentStop",
    "stopReason": "agentStop",
    "reason": "sessionEnd",
    "sessionId": "other",
}


def _result(payload: Json) -> str:
    own_dialect = text_at(payload, "toolResult", "textResultForLlm")
    return own_dialect or text_at(payload, "tool_result", "text_result_for_llm")


def _status(result: str) -> str:
    """Its line follows the command's own output."""
    return result.rstrip().rpartition("\n")[2]


class Copilot(Client):
    name = "copilot"
    title = "Copilot CLI"

    events = Client.events | {
        "sessionStart": START,
        "userPromptSubmitted": PROMPT,
        "preToolUse": BEFORE,
        "postToolUse": AFTER,
        "postToolUseFailure": AFTER,
        "agentStop": STOP,
        "subagentStop": SUBAGENT_END,
        "sessionEnd": END,
    }
    file_tools = {"create": REPLACE, "edit": EDIT, "str_replace_editor": EDIT, "apply_patch": EDIT}
    shell_tools = ("bash",)
    # An MCP tool is named SERVER-TOOL. The `write_` tools type into a shell that is running.
    unread_tools = ("-", "write_bash", "write_powershell")
    own_prompts = ("<system_notification>",)
    tells_its_person_apart = True

    session_variable = "COPILOT_AGENT_SESSION_ID"
    variables = (session_variable, "COPILOT_CLI")
    variable_prefix = "COPILOT_"

    settings = ".github/hooks/taskfence.json"
    user_folder, user_settings = "~/.copilot", "hooks/taskfence.json"
    user_folder_variable = "COPILOT_HOME"
    policy_files = (".github/hooks",)
    settings_keys = {"version": 1}
    off_switches = {"disableAllHooks": True}
    traces = (".github/hooks", ".github/copilot-instructions.md")
    home_traces = (".copilot",)
    skill_folders = (".github/skills", ".copilot/skills")

    guard_hooks = (
        ("sessionStart", ""),
        ("preToolUse", ""),
        ("postToolUse", ""),
        ("postToolUseFailure", ""),
        ("userPromptSubmitted", ""),
        ("agentStop", ""),
        ("subagentStop", ""),
        ("sessionEnd", ""),
    )
    trust = "trust this folder"

    def signed(self, payload: Json) -> bool:
        if "sessionId" in payload or "toolName" in payload:
            return True
        # In the common dialect it stamps the time, and names a transcript only when it stops.
        return (
            "timestamp" in payload
            and str(payload.get("hook_event_name")) in Client.events
            and ("transcript_path" not in payload or "stop_reason" in payload)
        )

    def in_common_terms(self, payload: Json) -> Json:
        # A subagent's session id is its own, and its parent's comes under another key.
        if "hook_event_name" in payload:
            session = payload.get("parent_agent_id") or payload.get("session_id")
            return payload | {"session_id": session}
        event = next((event for key, event in _EVENT_BY_KEY.items() if key in payload), "")
        has_failed = event == "preToolUse" and "error" in payload
        return payload | {
            "hook_event_name": "postToolUseFailure" if has_failed else event,
            "session_id": payload.get("parentAgentId") or payload.get("sessionId"),
            "agent_id": payload.get("agentId"),
            "tool_name": payload.get("toolName"),
            "tool_input": payload.get("toolArgs"),
        }

    def write_kind(self, usual: str, arguments: Json) -> str:
        return {"view": "", "create": REPLACE}.get(str(arguments.get("command")), usual)

    def command_result(self, payload: Json) -> CommandResult:
        output = _result(payload) or text_at(payload, "error")
        _, found, code = _status(output).rpartition("with exit code ")
        return CommandResult(output, not code.startswith("0") if found else None)

    def left_running(self, payload: Json) -> bool:
        status = _status(_result(payload))
        return status.startswith("<command started in ") or (
            status.startswith("<command with shellId: ") and " is still running" in status
        )

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text}

    def to_its_person(self, event: str, text: str) -> Json:
        return {"type": "progress", "message": text}

    def denial(self, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def may_have_run(self, conversation: str, environ: Mapping[str, str]) -> bool:
        # A subagent's shell has an id that no payload carries.
        return "/" in conversation or super().may_have_run(conversation, environ)

    def entry(self, event: str, matcher: str, command: str) -> Json:
        return {
            "type": "command",
            "bash": command,
            "timeoutSec": TIMEOUT_SECONDS,
            "env": QUIET_BASH,
        }

    def sample_payload(self, session: str, cwd: str, tool: str, arguments: Json) -> Json:
        return {"sessionId": session, "cwd": cwd, "toolName": tool, "toolArgs": arguments}
