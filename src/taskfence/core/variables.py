"""The names of the environment variables that say who is acting."""

OWNER_VARIABLE = "TASKFENCE_OWNER"
OVERRIDE_VARIABLE = "TASKFENCE_OVERRIDE"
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
