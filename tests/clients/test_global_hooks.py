"""The real clients after `init --global`, in a repository that never had `init`."""

import json
import shlex
import sys
from pathlib import Path

import pytest
from conversations import Conversation
from harness import PREFIX, run_client, sandboxes
from harness.in_step import converse
from support import Repo

from taskfence.clients import CLIENTS as KNOWN
from taskfence.store.installation import global_notes

pytestmark = pytest.mark.clients

CLIENTS = list(run_client.MCP_PREFIXES)
LOG, HEADING = "CHANGELOG.md", "## Unreleased"
BRIEF = "keeps the conversations in this repository"


@pytest.fixture
def repo():
    assert (PREFIX / "node_modules/.bin").exists(), "run `make test-clients`"
    for made in sandboxes.visible_repo():
        made.run("taskfence", "init", "--global", cwd=Path.home())
        yield made


def talk(client, repo, **steps):
    """Codex has its hooks approved, and stays in its default sandbox."""
    codex = ["--approve", "--flag=--sandbox=workspace-write", "--flag=--skip-git-repo-check"]
    return converse(client, repo, f"--home={Path.home()}", *codex * (client == "codex"), **steps)


def briefs_sent():
    [log] = Path.home().glob("requests-*")
    return max(request.count(BRIEF) for request in log.read_text().splitlines())


@pytest.mark.parametrize("place", ["root", "subfolder", "worktree", "beside the project's hooks"])
@pytest.mark.parametrize("client", CLIENTS)
def test_each_call_is_judged_once(repo, client, place):
    if place == "worktree":
        repo.git("worktree", "add", "-q", "../apart")
        repo = Repo(repo.path.with_name("apart"))
    elif place == "beside the project's hooks":
        repo.tf("init", "--agent=claude", f"--agent={client}")  # Copilot CLI runs both.
        repo.git("add", ".")
        repo.git("commit", "-qm", "Add taskfence")
    assert Conversation(repo, "other").edit(LOG) == ""
    here = Repo(repo.path / "src") if place == "subfolder" else repo

    read = talk(
        client,
        here,
        write={"write": "mine.txt", "text": "mine\n"},
        script="python3 -c \"import os; os.system('echo made > made.txt')\"",
        reset="git reset --hard",
        diff="taskfence diff",
    )
    assert "taskfence:" not in read["write"] + read["script"]
    assert "destroys_foreign_work" in read["reset"]
    assert repo.read(LOG).endswith("more\n")
    assert "+mine" in read["diff"] and "+made" in read["diff"] and "+more" not in read["diff"]
    assert len(repo.json("status")["refusals"]) == 1
    assert briefs_sent() == 1
    # These run no hook after one that denies, so only the notes show that the others were paired.
    if client in ("copilot", "opencode") and "project" in place:
        assert len(list(Path(global_notes()).glob(f"{client}-*"))) <= 1


def test_a_newcomer_sees_commits_and_undoes_the_work_of_two_agents(repo):
    def entry(name):
        return {"edit": LOG, "add": f"- By {name}", "below": HEADING}

    settings = repo.read(".git/config")
    talk("claude", repo, read={"tool": "Read", "input": {"file_path": LOG}}, edit=entry("Claude"))
    read = talk(
        "codex",
        repo,
        probe="touch .git/probe",
        mistake=entry("mistake"),
        undo="taskfence undo",
        edit=entry("Codex"),
    )
    assert "Read-only file system" in read["probe"]
    assert f"{HEADING}\n- By Codex\n- By Claude\n\n" in repo.read(LOG), read["undo"]

    assert "claude-1" in (board := repo.tf("status").out) and "codex-1" in board
    assert "+- By Codex" in repo.tf("diff", "--of=codex-1").out
    repo.tf("commit", "--of=claude-1", "-m", "Claude's")
    assert f"{HEADING}\n- By Claude\n\n" in repo.git("show", f"HEAD:{LOG}").out
    repo.tf("undo", "--of=codex-1")
    assert repo.git("status", "--porcelain", "--ignored").out == ""
    assert repo.read(".git/config") == settings
    assert [path.name for path in repo.path.glob(".git/taskfence*")] == ["taskfence"]


@pytest.mark.parametrize("client", ["claude", "copilot", "opencode"])
def test_a_moved_folder_of_settings_serves_with_no_trust_step(repo, client):
    """The harness lists its trusted folders in the usual place, so here the client finds none."""
    variable, folder = KNOWN[client].user_folder_variable, str(Path.home() / "moved")
    repo.tf("uninstall", "--global")
    repo.tf("init", "--global", f"--agent={client}", env={variable: folder})
    options = (f"--home={Path.home()}", f"--env={variable}={folder}")
    converse(client, repo, *options, write={"write": "mine.txt", "text": "mine\n"})
    assert "+mine" in repo.tf("diff", f"--of={client}-1").out


def test_one_daemon_of_codexs_serves_two_repositories(repo):
    second = Repo.create(repo.path.with_name("second"))
    trust = f'[projects."{second.path}"]\ntrust_level = "trusted"'
    before = f"taskfence init --global && echo {shlex.quote(trust)} >> .codex/config.toml"
    terminals = {"codex": repo, f"cd {second.path} && codex": second}
    probe = "grep -qa -e --listen /proc/$PPID/cmdline && echo daemon"
    calls = json.dumps([{"write": "mine.txt", "text": "mine\n"}, {"shell": probe}])
    done = repo.run(
        *(sys.executable, Path(run_client.__file__).with_name("run_terminals.py")),
        *(f"--clients={PREFIX}", f"--cwd={repo.path}", f"--before={before}"),
        *(word for line in terminals for word in ("--terminal", line, calls)),
    )
    for each, (_, probed) in zip(terminals.values(), done.json, strict=True):
        assert "daemon" in probed
        assert "+mine" in each.tf("diff", "--of=codex-1").out


@pytest.mark.parametrize("client", CLIENTS)
def test_a_client_that_is_started_above_the_repository(repo, client):
    assert Conversation(repo, "other").edit(LOG) == ""
    name = repo.path.name
    read = talk(
        client,
        Repo(repo.path.parent),
        write={"write": f"{name}/mine.txt", "text": "mine\n"},
        reset=f"git -C {name} reset --hard",
    )
    assert "destroys_foreign_work" in read["reset"]
    assert repo.read(LOG).endswith("more\n")
    assert "+mine" in repo.tf("diff", f"--of={client}-{2 if client == 'claude' else 1}").out
