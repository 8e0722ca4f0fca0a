"""Real clients: their own undo is told to the author, and the person sees a loss."""

import json
import sys
from pathlib import Path

import pytest
from conversations import Conversation, offered
from harness import PREFIX, run_client
from harness.in_step import texts_in

pytestmark = pytest.mark.clients

NOTES, BACK = "notes.txt", "taskfence restore --lost"
HEAD = "top\nmiddle\nbottom\n"
SEEN = f"taskfence: you lost 1 line in {NOTES}"
OVERWRITE = {"shell": f"echo replaced > {NOTES}"}


@pytest.fixture
def project(repo, client):
    assert (PREFIX / "node_modules/.bin").exists(), "run `make test-clients`"
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", "--agent", client)
    repo.write({NOTES: HEAD})
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add taskfence")
    return repo


def output_of(client, repo, calls, *options, code=0):
    """What the client itself prints."""
    where = (f"--clients={PREFIX}", f"--cwd={repo.path}", f"--log={Path.home() / 'requests'}")
    steps = (f"--call={json.dumps(each)}" for each in calls)
    arguments = (run_client.__file__, client, "--timeout=170", *where, *options, *steps)
    return repo.run(sys.executable, *arguments, code=code).err


def opencode(repo, *steps):
    program = Path(run_client.__file__).with_name("run_opencode_server.py")
    steps = (each if each == "undo" else json.dumps(each) for each in steps)
    return repo.run(
        sys.executable, program, f"--clients={PREFIX}", f"--cwd={repo.path}", *steps
    ).json


@pytest.mark.parametrize("call", [OVERWRITE, {"shell": "git stash"}], ids=["overwrite", "stash"])
@pytest.mark.parametrize("client", ["claude", "gemini", "copilot"])
def test_the_person_sees_a_loss(client, project, call):
    project.write({NOTES: f"{HEAD}the person's\n"})
    flags = {"claude": ["--allowedTools=Bash", "--output-format=stream-json", "--verbose"]}
    shown = output_of(client, project, [call], *(f"--flag={f}" for f in flags.get(client, ())))
    assert SEEN in shown


@pytest.mark.parametrize("client", ["codex"])
def test_the_person_sees_a_loss_in_codexs_terminal(project):
    """`codex exec` prints nothing that a hook says."""
    project.write({NOTES: f"{HEAD}the person's\n"})
    program = Path(run_client.__file__).with_name("run_terminals.py")
    options = (f"--clients={PREFIX}", f"--cwd={project.path}", "--timeout=170", "--show")
    terminal = ("--terminal", "codex", json.dumps([OVERWRITE]))
    assert SEEN in project.run(sys.executable, program, *options, *terminal).err


@pytest.mark.parametrize("client", ["opencode"])
def test_opencodes_undo_is_told_to_the_model_and_shown_in_a_toast(project):
    project.write({NOTES: f"{HEAD}the person's\n"})  # So the undo does not go back to HEAD.
    said = opencode(project, [{"shell": f"echo added >> {NOTES}"}], "undo", [{"shell": "ls"}])
    assert project.read(NOTES) == f"{HEAD}the person's\n"
    [told] = [text for text in texts_in(said["read"]) if "undo or rewind" in text]
    [toast] = said["toasts"]
    assert f"lost 1 line in {NOTES} while no call was running" in toast
    assert toast.endswith(offered(told, BACK))
    project.sh(offered(told, BACK))
    assert project.read(NOTES) == f"{HEAD}the person's\nadded\n"


@pytest.mark.parametrize("client", ["claude"])
def test_claude_codes_rewind_takes_anothers_later_line_too(client, project, tmp_path):
    (home := tmp_path / "claude").mkdir()
    lasting = (f"--home={home}", "--env=CLAUDE_CODE_ENABLE_SDK_FILE_CHECKPOINTING=1")
    project.write({NOTES: f"{HEAD}the person's\n"})
    read = {"tool": "Read", "input": {"file_path": str(project.path / NOTES)}}
    output_of(client, project, [read, {"edit": NOTES, "add": "own", "below": "top"}], *lasting)
    other = Conversation(project, "other")
    assert other.replace(NOTES, "middle\n", "middle\nother's\n") == ""
    other.stop()

    [transcript] = home.glob(".claude/projects/*/*.jsonl")
    entries = map(json.loads, transcript.read_text().splitlines())
    prompt = next(each["uuid"] for each in entries if each["type"] == "user")
    rewind = (f"--flag=--resume={transcript.stem}", f"--flag=--rewind-files={prompt}", "--input=")
    said = output_of(client, project, [read], *lasting, *rewind, code=1)  # It makes no call.
    assert project.read(NOTES) == f"{HEAD}the person's\n", said

    told = other.prompt()
    assert "undo or rewind" in told
    project.write({NOTES: f"{HEAD}the person's\nlater\n"})
    other.follow(told, BACK)
    assert "middle\nother's\nbottom\nthe person's\nlater\n" in project.read(NOTES)
