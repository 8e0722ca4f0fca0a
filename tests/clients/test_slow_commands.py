"""Commands that outlast their call, in the clients themselves."""

import pytest
from conversations import Conversation
from harness import converse

pytestmark = pytest.mark.clients

# It goes on only once a later call has run, so its own call must have been handed back.
JOB = """
until [ -e "$1" ]; do sleep 0.1; done
echo generated | tee draft.txt > made.txt
"""
SHOW_TURN = """
import sqlite3
record = sqlite3.connect(".git/taskfence/record.db")
print(*record.execute("SELECT turn_began FROM conversations").fetchone())
"""


def shell(tool, **arguments):
    return lambda command: {"tool": tool, "input": {"command": command, **arguments}}


WAYS = {
    "claude background": shell("Bash", run_in_background=True),
    "claude timeout": shell("Bash", timeout=1000),
    "codex slow": lambda command: command,
    "copilot slow": lambda command: command,
    "copilot background": shell("bash", description="a job", mode="async"),
    "gemini background": shell("run_shell_command", is_background=True),
}


@pytest.mark.parametrize("way", WAYS)
def test_what_it_overwrites_is_told_and_what_it_makes_has_an_author(repo, tmp_path, way):
    client, signal = way.split()[0], tmp_path / "go"
    repo.tf("init", "--agent", client)
    repo.commit({"job.sh": JOB}, hooks=False)
    author = Conversation(repo, "author")
    assert author.write("draft.txt", "my work\n") == ""

    # None of the later calls is a script, which could be taken for the writer.
    calls = (WAYS[way](f"sh job.sh {signal}"), f"touch {signal}", "sleep 3")
    converse(client, repo, *calls)
    assert repo.read("draft.txt") == "generated\n"

    news = author.news()
    assert "draft.txt" in news and client in news
    author.follow(news, "taskfence restore")
    assert repo.read("draft.txt") == "my work\n"
    assert repo.rows("shares", "path LIKE '%/made.txt' AND conversation != 'author'") == 1


def test_a_turn_goes_on_when_claude_reports_a_background_command(repo, tmp_path):
    repo.tf("init", "--agent", "claude")
    repo.write({"turn.py": SHOW_TURN})
    log, background = tmp_path / "requests", WAYS["claude background"]("sleep 1; echo ended")
    calls = ("python turn.py", background, "ls && sleep 4", "python turn.py")
    before, *_, after = converse("claude", repo, *calls, options=[f"--log={log}"])
    assert "<status>completed</status>" in log.read_text()
    assert float(before) == float(after)
