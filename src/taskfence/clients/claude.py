from __future__ import annotations

import os

from taskfence.clients.client import EDIT, REPLACE, Client, CommandResult, nested, text_at

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.clients.client import Json

# Cursor and Copilot CLI run these hooks too. The first translates an MCP matcher only if it has all
# three parts, and the second names such a tool SERVER-TOOL.
_OTHER_TOOLS = "ExitWorktree|PowerShell|mcp__.*__.*|.+-.+"


class Claude(Client):
    name = "claude"
    title = "Claude Code"

    file_tools = {"Write": REPLACE, "Edit": EDIT, "MultiEdit": EDIT, "NotebookEdit": EDIT}
    shell_tools = ("Bash",)
    command_tools = ("ExitWorktree",)
    unread_tools = ("mcp__",)
    own_prompts = ("<task-notification>",)
    expands_home = True

    session_variable = "CLAUDE_CODE_SESSION_ID"
    variables = (session_variable, "CLAUDECODE")
    variable_prefix = "CLAUDE"
    script_variable = "CLAUDE_ENV_FILE"

    own_worktrees = ".claude/worktrees"
    settings = ".claude/settings.json"
    # The only one that it reads when started in a subfolder, and it serves every worktree.
    local_settings = ".claude/settings.local.json"
    user_folder, user_settings = "~/.claude", "settings.json"
    user_folder_variable = "CLAUDE_CONFIG_DIR"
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
        ("PostToolUse", "Write|Edit|MultiEdit|NotebookEdit"),
        ("PostToolUseFailure", "Write|Edit|MultiEdit|NotebookEdit"),
        ("UserPromptSubmit", ""),
        ("Stop", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
        ("PreToolUse", _OTHER_TOOLS),
        ("PostToolUse", f"Monitor|{_OTHER_TOOLS}"),
        ("PostToolUseFailure", f"Monitor|{_OTHER_TOOLS}"),
    )
    trust = "trust this folder when it asks, and restart conversations that are running"
    hears_before_a_call = lends_its_hooks = True
    start_folder = user_start_folder = "${CLAUDE_PROJECT_DIR:-.}"

    def in_common_terms(self, payload: Json) -> Json:
        # Before it runs, `Monitor` reaches the hook for `Bash` under that name. Afterwards, not.
        if payload.get("tool_name") == "Monitor" and nested(payload, "tool_input", "command"):
            return payload | {"tool_name": "Bash"}
        return payload

    def equivalent_command(self, tool: str, arguments: Json, cwd: str) -> str:
        """`ExitWorktree` removes the worktree that the conversation stands in, and its branch."""
        if arguments.get("action") != "remove":
            return ""
        from taskfence.core.text import command
        from taskfence.git.checkout import checkouts_around

        worktree = next((each for each in checkouts_around(cwd) if each.name), None)
        if worktree is None:  # It is gone after the call, which must still read as a command.
            return "true"
        git = ("git", "-C", worktree.main_root)
        branch = f"worktree-{os.path.basename(worktree.root)}"
        removal = command(*git, "worktree", "remove", "--force", worktree.root)
        return f"{removal}; {command(*git, 'branch', '-D', branch)}"

    def command_result(self, payload: Json) -> CommandResult:
        if payload.get("hook_event_name") == "PostToolUseFailure":
            return CommandResult(text_at(payload, "error"), has_failed=True)
        return CommandResult(text_at(payload, "tool_response", "stdout"), has_failed=False)

    def left_running(self, payload: Json) -> bool:
        return any(nested(payload, "tool_response", key) for key in ("backgroundTaskId", "taskId"))
