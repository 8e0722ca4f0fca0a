"""OpenCode has no hooks. Its plugin, `opencode.js`, speaks the common protocol for it."""

from __future__ import annotations

from taskfence.clients.client import EDIT, REPLACE, Client, CommandResult, nested, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.clients.client import Json

# What it puts in `.opencode` at each start, when it installs the plugins' types.
_INSTALLED = (".gitignore", "node_modules", "package-lock.json", "bun.lock")


class OpenCode(Client):
    name = "opencode"
    title = "OpenCode"

    file_tools = {"write": REPLACE, "edit": EDIT, "multiedit": EDIT, "apply_patch": EDIT}
    shell_tools = ("bash",)
    # Nothing marks the name of an MCP or custom tool. The plugin leaves out the built-in readers.
    unread_tools = ("",)

    session_variable = "OPENCODE_TASKFENCE_CONVERSATION"  # The plugin sets it.
    variables = (session_variable, "OPENCODE")
    variable_prefix = "OPENCODE"
    shell_names_subagents = True

    settings = ".opencode/plugins/taskfence.js"
    user_folder, user_settings = "~/.config", "opencode/plugins/taskfence.js"
    user_folder_variable = "XDG_CONFIG_HOME"
    plugin = "opencode.js"
    traces = (".opencode", "opencode.json", "opencode.jsonc")
    home_traces = (".config/opencode", ".local/share/opencode")
    skill_folders = (".opencode/skills", ".config/opencode/skills")

    guard_hooks = (("PreToolUse", ""), ("PostToolUse", ""))
    trust = "restart conversations that are running"

    def command_result(self, payload: Json) -> CommandResult:
        code = nested(payload, "tool_response", "exit")
        has_failed = None if code is None else code != 0
        return CommandResult(text_at(payload, "tool_response", "output"), has_failed)

    def shows_context(self, event: str, payload: Json) -> bool:
        return event in ("SessionStart", "UserPromptSubmit", "PostToolUse")

    def may_have_run(self, conversation: str, environ: Mapping[str, str]) -> bool:
        return self.conversation_in(environ) in ("", conversation)

    def left_behind(self, root: str, path: str) -> bool:
        folder, _, below = path.partition("/")
        if folder != ".opencode":
            return False
        if below != "package.json":
            return below.partition("/")[0] in _INSTALLED
        with open(f"{root}/{path}", "rb") as file:  # A person may have added dependencies.
            return file.read().count(b":") <= len(("dependencies", "@opencode-ai/plugin"))

    def sample_write(self, path: str) -> tuple[str, Json]:
        return "write", {"filePath": path}
