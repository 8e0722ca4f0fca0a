from __future__ import annotations

from taskfence.clients.client import (
    AFTER,
    BEFORE,
    EDIT,
    END,
    PROMPT,
    REPLACE,
    START,
    STOP,
    TIMEOUT_SECONDS,
    Client,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json


class Gemini(Client):
    name = "gemini"
    title = "Gemini CLI"

    events = {
        "SessionStart": START,
        "BeforeAgent": PROMPT,
        "BeforeTool": BEFORE,
        "AfterTool": AFTER,
        "AfterAgent": STOP,
        "SessionEnd": END,
    }
    file_tools = {"write_file": REPLACE, "replace": EDIT}
    shell_tools = ("run_shell_command",)
    unread_tools = ("mcp_", "discovered_tool_")

    variables = ("GEMINI_CLI",)
    variable_prefix = "GEMINI_"

    settings = ".gemini/settings.json"
    allows_comments = True
    off_switches = {"hooksConfig.enabled": False, "hooksConfig.disabled": "taskfence"}
    traces = (".gemini", "GEMINI.md")
    home_traces = (".gemini",)
    skill_folders = (".gemini/skills",)

    guard_hooks = (
        ("SessionStart", ""),
        ("BeforeTool", "write_file|replace|run_shell_command"),
        ("AfterTool", "run_shell_command"),
    )
    tracking_hooks = (
        ("AfterTool", "write_file|replace"),
        ("BeforeAgent", ""),
        ("AfterAgent", ""),
        ("SessionEnd", ""),
        ("BeforeTool", "^(mcp|discovered_tool)_"),
        ("AfterTool", "^(mcp|discovered_tool)_"),
    )
    trust = "trust this folder, and start it at a checkout's root: a subfolder has no hooks"

    def in_common_terms(self, payload: Json) -> Json:
        prompt = payload.get("prompt")
        if isinstance(prompt, str) and prompt.startswith("<hook_context>"):  # The start's reply.
            return payload | {"prompt": prompt.partition("</hook_context>")[2].lstrip()}
        return payload

    def left_running(self, arguments: Json, payload: Json) -> bool:
        return arguments.get("is_background") is True

    def shows_context(self, event: str, payload: Json) -> bool:
        response = payload.get("tool_response")
        return event != "BeforeTool" and not (isinstance(response, dict) and response.get("error"))

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def hook(self, event: str, command: str) -> Json:
        milliseconds = TIMEOUT_SECONDS * 1000
        return {"type": "command", "command": command, "name": "taskfence", "timeout": milliseconds}
