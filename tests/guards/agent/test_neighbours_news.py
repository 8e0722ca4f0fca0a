"""What a conversation hears of its person's edits, of newcomers, and of others' unfinished work."""

from conversations import Conversation, offered
from support import Repo

ROUTES, GUIDE = "src/api/routes.py", "docs/guide.md"
CHECK = "sh check.sh"


def run_script(conversation, command=CHECK):
    """With its output, as the conversation's client reports it."""
    call = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "script"}
    told = conversation.send("PreToolUse", **call)
    done = Repo(conversation.cwd).sh(command, code=None)
    if conversation.client == "codex":
        return told + conversation.send("PostToolUse", **call, tool_response=done.text)
    if done.code:
        return told + conversation.send("PostToolUseFailure", **call, error=done.text)
    return told + conversation.send("PostToolUse", **call, tool_response={"stdout": done.out})


def test_a_failure_in_a_working_conversations_file_is_explained_once(plain, one, two):
    plain.commit({"check.sh": f"! grep -Hn HALF {ROUTES} {GUIDE}\n"}, hooks=False)
    two.prompt("Add the routes"), two.edit(ROUTES, "HALF\n")
    one.write("mine.py")
    assert run_script(one, f"{CHECK}; true") == ""
    told = run_script(one)
    assert f'names {ROUTES}, where claude-1 "Add the routes" is still working' in told
    assert offered(told, "taskfence try") == f"taskfence try -- {CHECK}"
    one.follow(told, "taskfence try")
    assert run_script(one) == run_script(two) == ""

    codex = Conversation(plain, "three", client="codex")
    assert 'taskfence try -- "..."' in run_script(codex, f"{CHECK}; true")
    two.edit(GUIDE, "HALF\n"), two.stop()
    assert run_script(codex) == ""
