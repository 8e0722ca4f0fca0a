from __future__ import annotations

from taskfence.clients.client import EDIT, REPLACE, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json

# Cursor and Copilot CLI run these hooks too. The first translates an MCP matcher only if it has all
# three parts, and the second names such a tool SERVER-TOOL.
_UNREAD = "PowerShell|mcp__.*__.*|.+-.+"


class Claude(Client):
    name = "claude"
    title = "Claude Code"

    file_tools = {"Write": REPLACE, "Edit": EDIT, "MultiEdit": EDIT, "NotebookEdit": EDIT}
    shell_tools = ("Bash",)
    unread_tools = ("mcp__",)
    own_prompts = ("<task-notification>",)

    session_variable = "CLAUDE_CODE_SESSION_ID"
    variables = (session_variable, "CLAUDECODE")
    variable_prefix = "CLAUDE"
    script_variable = "CLAUDE_ENV_FILE"

    own_worktrees = ".claude/worktrees"
    settings = ".claude/settings.json"
    # The only one that it reads when started in a subfolder, and it serves every worktree.
    local_settings = ".claude/settings.local.json"
    off_switches = {"disableAllHooks": True}
    worktree_needs = "nothing"
    traces = (".claude", "CLAUDE.md")
    home_traces = (".claude",)
    skill_folders = (".claude/skills",)

    guard_hooks = (
        ("SessionStart", ""),
        ("PreToolUse", "Write|Edit|MultiEdit|NotebookEdit|Bash"),
        ("PostToolUse", "Bash"),
        ("PostToolUseFailure", "Bash"),
    )
    tracking_hooks = (
        ("PostToolUse", "Write|Edit|MultiEdit|NotebookEdit"),
        ("PostToolUseFailure", "Write|Edit|MultiEdit|NotebookEdit"),
        ("UserPromptSubmit", ""),
        ("Stop", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
        ("PreToolUse", _UNREAD),
        ("PostToolUse", _UNREAD),
        ("PostToolUseFailure", _UNREAD),
    )
    trust = "trust this folder when it asks, and restart conversations that are running"
    hears_before_a_call = lends_its_hooks = True
    start_folder = "${CLAUDE_PROJECT_DIR:-.}"

    def left_running(self, arguments: Json, payload: Json) -> bool:
        response = payload.get("tool_response")
        return isinstance(response, dict) and bool(response.get("backgroundTaskId"))
