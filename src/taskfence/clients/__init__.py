"""One module for each coding agent's client."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    Json = dict[str, Any]

START, PROMPT, BEFORE, AFTER, STOP, END = "start", "prompt", "before", "after", "stop", "end"
# What clients set in an agent's shell: the conversation's id, and other marks.
SESSION_VARIABLES = (
    "CLAUDE_CODE_SESSION_ID",
    "CODEX_SESSION_ID",
    "CURSOR_CONVERSATION_ID",
    "COPILOT_AGENT_SESSION_ID",
)
AGENT_VARIABLES = (
    *SESSION_VARIABLES,
    "AI_AGENT",
    "CLAUDECODE",
    "CODEX_CI",
    "CODEX_THREAD_ID",
    "COPILOT_CLI",
    "CURSOR_AGENT",
    "GEMINI_CLI",
)


class Claude:
    events = {
        "SessionStart": START,
        "PreToolUse": BEFORE,
        "PostToolUse": AFTER,
        "PostToolUseFailure": AFTER,
    }
    file_tools: tuple[str, ...] = ("Write", "Edit", "MultiEdit", "NotebookEdit")
    shell_tools: tuple[str, ...] = ("Bash",)

    def recognises(self, payload: Json) -> bool:
        return str(payload.get("hook_event_name")) in self.events

    def in_common_terms(self, payload: Json) -> Json:
        """The payload with the keys that Claude Code gives it."""
        return payload

    def denial(self, reason: str) -> Json:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}

    def context(self, event: str, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}


class Codex(Claude):
    file_tools = ("apply_patch",)
    shell_tools = ("Bash", "shell", "exec_command")


class Gemini(Claude):
    events = {"SessionStart": START, "BeforeTool": BEFORE, "AfterTool": AFTER}
    file_tools = ("write_file", "replace")
    shell_tools = ("run_shell_command",)

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}


class Cursor(Claude):
    events = {
        "sessionStart": START,
        "preToolUse": BEFORE,
        "postToolUse": AFTER,
        "postToolUseFailure": AFTER,
    }
    file_tools = ("Write", "StrReplace", "Delete", "EditNotebook")
    shell_tools = ("Shell",)

    def recognises(self, payload: Json) -> bool:
        return "cursor_version" in payload or "conversation_id" in payload

    def in_common_terms(self, payload: Json) -> Json:
        roots = payload.get("workspace_roots")
        return payload | {
            "session_id": payload.get("conversation_id") or payload.get("session_id"),
            "cwd": payload.get("cwd") or (roots[0] if roots and isinstance(roots, list) else None),
        }

    def denial(self, reason: str) -> Json:
        return {
            "permission": "deny",
            "agent_message": reason,
            "user_message": reason.partition("\n")[0],
        }

    def context(self, event: str, text: str) -> Json:
        return {"additional_context": text}


class Copilot(Claude):
    events = Cursor.events
    file_tools = ("create", "edit", "str_replace_editor", "apply_patch")
    shell_tools = ("bash", "powershell")

    def recognises(self, payload: Json) -> bool:
        return "sessionId" in payload or "toolName" in payload

    def in_common_terms(self, payload: Json) -> Json:
        # It sends no event name.
        finished = "toolResult" in payload or "error" in payload
        tool_event = "postToolUse" if finished else "preToolUse"
        names_tool = "toolName" in payload or "toolArgs" in payload
        is_start = not names_tool and ("sessionId" in payload or "source" in payload)
        return {
            "hook_event_name": "sessionStart" if is_start else tool_event,
            "session_id": payload.get("sessionId"),
            "cwd": payload.get("cwd"),
            "tool_name": payload.get("toolName"),
            "tool_input": payload.get("toolArgs"),
        }

    def denial(self, reason: str) -> Json:
        return {"permissionDecision": "deny", "permissionDecisionReason": reason}

    def context(self, event: str, text: str) -> Json:
        return {"additionalContext": text}


CLIENTS = {
    "claude": Claude(),
    "codex": Codex(),
    "gemini": Gemini(),
    "cursor": Cursor(),
    "copilot": Copilot(),
}


def sender_of(payload: Json, named: Claude) -> Claude:
    """Cursor and Copilot also run the hooks in Claude Code's settings, in their own shapes."""
    candidates = (CLIENTS["cursor"], named, *CLIENTS.values())
    return next((client for client in candidates if client.recognises(payload)), named)


def policy_files() -> tuple[str, ...]:
    """The files through which an agent could turn its own hooks off."""
    return (
        ".claude/settings.json",
        ".claude/settings.local.json",
        ".codex/hooks.json",
        ".codex/config.toml",
        ".gemini/settings.json",
        ".cursor/hooks.json",
        ".github/hooks",
    )


def conversation_in(environ: Mapping[str, str]) -> str:
    """The conversation that a shell's variables name, if they name one."""
    thread = environ.get("CODEX_THREAD_ID", "")
    if thread and (session := environ.get("CODEX_SESSION_ID", thread)):
        return session if session == thread else f"{session}/{thread}"
    return next(filter(None, map(environ.get, SESSION_VARIABLES)), "")


def may_have_run(conversation: str, environ: Mapping[str, str]) -> bool:
    """Whether a shell with these variables could be this conversation's."""
    sessions = [session for name in SESSION_VARIABLES if (session := environ.get(name))]
    if environ.get("CODEX_THREAD_ID") and len(sessions) == 1:
        return conversation == conversation_in(environ)
    if sessions and not environ.get("GEMINI_CLI"):
        return conversation.partition("/")[0] in sessions
    return True
