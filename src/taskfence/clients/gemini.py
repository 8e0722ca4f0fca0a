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
    TIMEOUT_SECONDS,
    Client,
    CommandResult,
    nested,
    text_at,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.clients.client import Json

_STILL_RUNNING = (
    "Command moved to background (PID: ",
    "Command is running in background. PID: ",
    "\nBackground PIDs: ",
)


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
    start_up_files = ("~/.bashrc",)

    variables = ("GEMINI_CLI",)
    variable_prefix = "GEMINI_"

    settings = ".gemini/settings.json"
    user_folder, user_settings = "~", ".gemini/settings.json"
    user_folder_variable = "GEMINI_CLI_HOME"
    allows_comments = True
    off_switches = {"hooksConfig.enabled": False, "hooksConfig.disabled": "taskfence"}
    traces = (".gemini", "GEMINI.md")
    home_traces = (".gemini",)
    skill_folders = (".gemini/skills",)

    guard_hooks = (
        ("SessionStart", ""),
        ("BeforeTool", "write_file|replace|run_shell_command"),
        ("AfterTool", "run_shell_command"),
        ("AfterTool", "write_file|replace"),
        ("BeforeAgent", ""),
        ("AfterAgent", ""),
        ("SessionEnd", ""),
        ("BeforeTool", "^(mcp|discovered_tool)_"),
        ("AfterTool", "^(mcp|discovered_tool)_"),
    )
    trust = "trust this folder, and start it at a checkout's root: a subfolder has no hooks"
    user_trust = "trust each folder when it asks, or it runs no hook there"

    def in_common_terms(self, payload: Json) -> Json:
        prompt = payload.get("prompt")
        # It puts our reply to the start event before the first prompt.
        if isinstance(prompt, str) and prompt.startswith("<hook_context>"):
            return payload | {"prompt": prompt.partition("</hook_context>")[2].lstrip()}
        return payload

    def files_meant(self, name: str, cwd: str, payload: Json) -> list[str]:
        from taskfence.clients.gemini_paths import corrected

        if isinstance(
            written := nested(payload, "tool_response", "returnDisplay", "filePath"), str
        ):
            return [written]
        is_an_edit = bool(nested(payload, "tool_input", "old_string"))
        return corrected(cwd, name, may_search=is_an_edit and not name.startswith("/"))

    def command_result(self, payload: Json) -> CommandResult:
        output = text_at(payload, "tool_response", "llmContent")
        _, found, code = output.rpartition("\nExit Code: ")  # It leaves out a code of 0.
        return CommandResult(output, bool(found) and not code.startswith("0"))

    def left_running(self, payload: Json) -> bool:
        result = str(nested(payload, "tool_response", "llmContent"))
        return any(sign in result for sign in _STILL_RUNNING)

    def shell_may_print(self, environ: Mapping[str, str]) -> bool:
        # It shows an exit code as a failed hook, so avoid one where `QUIET_BASH` is in force.
        return environ.get("BASH_ENV") != "" and super().shell_may_print(environ)

    def shows_context(self, event: str, payload: Json) -> bool:
        return event != "BeforeTool" and not nested(payload, "tool_response", "error")

    def to_its_person(self, event: str, text: str) -> Json:
        return {"systemMessage": text} if self.events.get(event) in (START, STOP) else {}

    def denial(self, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def hook(self, event: str, command: str) -> Json:
        own = {"name": "taskfence", "timeout": TIMEOUT_SECONDS * 1000, "env": QUIET_BASH}
        return super().hook(event, command) | own
