from __future__ import annotations

from taskfence.clients.client import EDIT, STOP, Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.clients.client import Json

_THREAD_VARIABLE = "CODEX_THREAD_ID"  # A subagent's id, or else the session's.


class Codex(Client):
    name = "codex"
    title = "Codex"

    events = Client.events | {"Interrupt": STOP}
    file_tools = {"apply_patch": EDIT}
    shell_tools = ("Bash", "shell", "exec_command")
    unread_tools = ("mcp__",)
    start_up_files = ("~/.zshenv", "~/.config/fish", "~/.tcshrc", "~/.cshrc")

    session_variable = "CODEX_SESSION_ID"
    variables = (session_variable, _THREAD_VARIABLE, "CODEX_CI")
    variable_prefix = "CODEX_"
    shell_names_subagents = True
    # Setting this rules the daemon out, and an empty value still runs commands on this machine.
    # Unlike `--no-daemon`, it gets through any wrapper.
    standalone_variables = {"CODEX_EXEC_SERVER_URL": ""}
    daemon_flag = "--managed-daemon"

    git_dir_option = "--add-dir"
    settings = ".codex/hooks.json"
    user_folder, user_settings = "~/.codex", "hooks.json"
    user_folder_variable = "CODEX_HOME"
    policy_files = (settings, ".codex/config.toml")
    worktree_needs = "folder"
    traces = home_traces = (".codex",)
    skill_folders = (".agents/skills", ".codex/skills")

    guard_hooks = (
        ("SessionStart", ""),
        ("PreToolUse", "apply_patch|Bash"),
        ("PostToolUse", "Bash"),
        ("PostToolUse", "apply_patch"),
        ("UserPromptSubmit", ""),
        ("Stop", ""),
        ("SubagentStop", ""),
        ("SessionEnd", ""),
        ("PreToolUse", "mcp__.*"),
        ("PostToolUse", "mcp__.*"),
        ("Interrupt", ""),
    )
    trust = "trust this project, then approve each hook with /hooks, or it skips them silently"
    user_trust = "approve each hook with /hooks, or it skips them silently"
    leaves_commands_unreported = True
    asks_for_approval = hears_before_a_call = uses_any_shell = True

    def conversation_in(self, environ: Mapping[str, str]) -> str:
        ids = (environ.get(self.session_variable), environ.get(_THREAD_VARIABLE))
        return "/".join(dict.fromkeys(filter(None, ids)))

    def may_have_run(self, conversation: str, environ: Mapping[str, str]) -> bool:
        if thread := environ.get(_THREAD_VARIABLE):
            return conversation.rpartition("/")[2] == thread
        return super().may_have_run(conversation, environ)

    def hook(self, event: str, command: str) -> Json:
        # It warns at every start if the hook of either event may take over 3 seconds.
        is_hurried = event in ("SessionEnd", "Interrupt")
        return super().hook(event, command) | ({"timeout": 3} if is_hurried else {})

    def sample_write(self, path: str) -> tuple[str, Json]:
        patch = f"*** Begin Patch\n*** Delete File: {path}\n*** End Patch\n"
        return "apply_patch", {"command": patch}
