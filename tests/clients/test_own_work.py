"""`diff`, `try`, `undo` and `commit` in the real clients, on a file that two authors share."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from conversations import Conversation, offered
from harness import PREFIX, sandboxes
from harness.in_step import converse, until

pytestmark = pytest.mark.clients

LOG = "CHANGELOG.md"
HEADING = "## Unreleased"


@pytest.fixture
def repo():
    yield from sandboxes.visible_repo()


@pytest.fixture
def project(repo):
    assert (PREFIX / "node_modules/.bin").exists(), "run `make test-clients`"
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", "--agent=claude", "--agent=codex", "--agent=gemini")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add taskfence")
    (repo.path / "build").mkdir()
    return repo


def entry(name):
    return {"edit": LOG, "add": f"- By {name}", "below": HEADING}


def reading(client):
    """Claude Code edits only a file that it has read."""
    return {"tool": "Read", "input": {"file_path": LOG}} if client == "claude" else f"cat {LOG}"


def changed_lines(project, *command):
    patch = project.git(*command, "--output-indicator-new=>", "--output-indicator-old=<").out
    return [line for line in patch.splitlines() if line.startswith(("<", ">"))]


def edit_and_commit(client, project, name, other):
    """Neither commits before both have edited, nor ends before both have committed."""
    opens_git = [f"--flag=--add-dir={project.path}/.git", "--flag=--dangerously-bypass-hook-trust"]
    return converse(
        client,
        project,
        *(opens_git if client == "codex" else []),
        ready=f"touch build/{name}-ready",
        both_ready=until(f"{other}-ready"),
        read=reading(client),
        edit=entry(name),
        edited=f"touch build/{name}-edited",
        both_edited=until(f"{other}-edited"),
        plain="git commit -am Everything",
        diff="taskfence diff",
        looked=f"touch build/{name}-looked",
        both_looked=until(f"{other}-looked"),
        commit=f"taskfence commit -m {name}",
        committed=f"touch build/{name}-committed",
        both_committed=until(f"{other}-committed"),
    )


# Nothing in their shells tells two conversations of Gemini CLI apart, and git's hooks are off.
@pytest.mark.parametrize("clients", [("claude", "codex"), ("gemini", "gemini")], ids="+".join)
def test_two_edit_one_file_at_once_and_each_commits_its_own_lines(project, clients):
    others = {"one": "two", "two": "one"}
    with ThreadPoolExecutor() as pool:
        running = {
            name: pool.submit(edit_and_commit, client, project, name, others[name])
            for name, client in zip(others, clients, strict=True)
        }
    for name, other in others.items():
        read = running[name].result()
        assert "refused" not in read["edit"]
        assert offered(read["plain"], "taskfence commit")
        assert f"+- By {name}" in read["diff"]
        assert f"By {other}" not in read["diff"]
        assert f"Committed {LOG}" in read["commit"]
        assert changed_lines(project, "log", "-p", f"--grep=^{name}$") == [f">- By {name}"]
    assert project.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_the_four_commands_work_where_git_does(project, client):
    is_sandboxed = client != "gemini"  # Its sandbox opens the git directory to git alone.
    options = sandboxes.turn_on(client, project) if is_sandboxed else []
    other = Conversation(project, "other")
    assert other.replace(LOG, HEADING, f"{HEADING}\n- By other") == ""
    read = converse(
        client,
        project,
        *options,
        sandbox="head -c 200 /proc/1/cmdline | tr '\\0' ' '",
        plain="git commit --allow-empty -m Plain",
        read=reading(client),
        mistake=entry("mistake"),
        undo="taskfence undo",
        again=reading(client),
        edit=entry("me"),
        diff="taskfence diff",
        trial=f"taskfence try -- grep By {LOG}",
        commit="taskfence commit -m Mine",
    )
    assert ("bwrap" in read["sandbox"] or "linux-sandbox" in read["sandbox"]) == is_sandboxed
    assert "taskfence undo --change" in read["undo"]
    assert "+- By me" in read["diff"]
    assert "+- By other" not in read["diff"]
    assert "- By me" in read["trial"]
    assert "By other" not in read["trial"]
    assert f"{HEADING}\n- By me\n- By other\n\n" in project.read(LOG)
    assert "+- By other" in project.tf("diff", "--of=other").out

    subjects = project.git("log", "--format=%s").out.splitlines()
    can_commit = client != "codex"  # Its `.git` is read-only.
    assert ("Plain" in subjects) == ("Mine" in subjects) == can_commit, read["commit"]
    if can_commit:
        assert changed_lines(project, "show") == [">- By me"]
    else:
        assert "outside the sandbox" in read["commit"]


def test_claude_codes_own_edits_start_no_python_after_them_and_stay_its_own(project):
    launcher = project.path / ".git/taskfence-launcher"
    noted = f'echo "python $2" >> {project.path}/build/started #'
    launcher.write_text(launcher.read_text().replace("    # -E and", noted))
    steps = {"first": entry("one"), "second": entry("one again"), "look": "cat build/started"}
    read = converse("claude", project, read=reading("claude"), **steps, diff="taskfence diff")
    assert "python" in read["look"] and "python after" not in read["look"]
    assert "+- By one\n" in read["diff"] and "+- By one again" in read["diff"]
