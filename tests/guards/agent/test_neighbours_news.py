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


def test_a_prompt_says_once_where_the_person_has_changed_its_work(plain, one):
    plain.write({GUIDE: "# Guide\nlying here before\n"})
    one.prompt(), one.edit(GUIDE), one.edit(ROUTES), one.write("new.py"), one.stop()
    assert one.prompt() == ""
    one.stop()
    plain.write({ROUTES: plain.read(ROUTES) + "by hand\n", "README.md": "not its file\n"})
    assert one.start("resume") and "your person" not in one.news()
    told = one.prompt()
    assert told.startswith(f"taskfence: your person changed {ROUTES}, where")
    assert "\n" not in told
    assert one.prompt() == ""

    plain.write({"new.py": "new\nby hand, during its turn\n"})
    assert one.edit("new.py") == ""
    assert "your person changed new.py, where" in one.prompt()
    plain.write({ROUTES: plain.read(ROUTES) + "and committed\n"})
    plain.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "All of it")
    assert one.prompt() == ""


def test_a_prompt_names_once_who_has_begun_since_the_brief(plain, one, two):
    one.start(), one.prompt()
    assert "claude-1" in two.start()
    assert two.prompt("Write the guide") == ""
    Conversation(plain, "two", subagent="helper").news()
    Conversation(plain, "one", subagent="helper").news()
    gone = Conversation(plain, "gone", client="codex")
    gone.start(), gone.end()
    assert one.news() == ""
    told = one.prompt()
    assert told.startswith('taskfence: claude-2 "Write the guide" began') and "\n" not in told
    two.end()
    Conversation(plain, "cleared").start("clear")
    assert one.prompt() == ""

    Conversation(plain, "late").start()
    one.start("compact")
    assert one.prompt() == ""
