"""The real clients inside `run --confine`, with their own sandboxes on, and their shells' ports."""

import json
import sys

import pytest
from confining import needs_namespaces
from harness import PREFIX, run_client, sandboxes

pytestmark = pytest.mark.clients

CONFINED = ("taskfence", "run", "--confine", "api", "--")


@pytest.fixture
def repo():
    yield from sandboxes.visible_repo()


@pytest.fixture
def project(repo, client):
    assert (PREFIX / "node_modules/.bin" / client).exists(), "run `make test-clients`"
    repo.git("config", "user.name", "Test")
    repo.git("config", "user.email", "test@example.org")
    repo.tf("init", "--integrator", "lead", "--agent", client)
    repo.set_contracts({"ports": ["PORT"]}, api={"owner": "ana"}, ui={"owner": "bob"})
    return repo


def converse(client, checkout, *calls, before=(), options=()):
    steps = ({"shell": call} if isinstance(call, str) else call for call in calls)
    where = (f"--clients={PREFIX}", f"--cwd={checkout.path}", "--timeout=110")
    harness = (sys.executable, run_client.__file__, client, *where, *options)
    return checkout.run(*before, *harness, *(f"--call={json.dumps(s)}" for s in steps)).json


def sandbox_options(client, project):
    """With what the sandbox needs in order to commit and deliver."""
    git_dir = project.path / ".git"
    return sandboxes.turn_on(
        client, project, ["taskfence deliver *"], [git_dir, git_dir / "worktrees/api"]
    )


@needs_namespaces
@pytest.mark.parametrize("sandboxed", [False, True], ids=["alone", "with its sandbox"])
@pytest.mark.parametrize("client", ["claude", "codex", "gemini"])
def test_a_client_works_confined(client, sandboxed, project):
    options = sandbox_options(client, project) if sandboxed else []
    own, other = project.start("api", by="ana"), project.start("ui", by="bob")
    trample = "echo lost >../ui/src/ui/app.js\necho lost >../../README.md\ntouch src/api/ran\n"
    own.commit({"src/api/trample.sh": trample})
    first_process, _written, trampled, committed, delivered = converse(
        client,
        own,
        "head -c 200 /proc/1/cmdline | tr '\\0' ' '",
        {"write": "src/api/new.py", "text": "written\n"},
        "sh src/api/trample.sh",
        "git add src/api && git commit -m Work",
        "taskfence deliver api",
        before=CONFINED,
        options=options,
    )
    assert ("bwrap" in first_process or "codex-linux-sandbox" in first_process) == sandboxed
    assert (own.path / "src/api/ran").exists(), trampled
    assert other.git("status", "--porcelain").out == ""
    assert project.read("README.md") == "# Shop\n"
    assert own.git("show", "HEAD:src/api/new.py").out == "written\n", committed
    # Gemini CLI's sandbox opens the git directory to git alone, confined or not.
    can_deliver = not (sandboxed and client == "gemini")
    assert (project.task("api")["state"] == "delivered") == can_deliver, delivered


@needs_namespaces
@pytest.mark.parametrize("client", ["claude"])
def test_a_confined_subagent_gets_a_worktree_with_a_port_of_its_own(client, project):
    project.commit({"note.sh": "echo $PORT > port"}, hooks=False)
    own = project.start("api", by="ana")
    calls = [{"shell": "sh note.sh"}]
    task = {"description": "work", "prompt": run_client.prompt_for(calls), "isolation": "worktree"}
    subagent = {"tool": "Agent", "input": task | {"run_in_background": False}}
    answer = converse(client, own, subagent, before=CONFINED)
    files = list(project.path.rglob("port"))
    assert len(files) == 1, answer
    port, folder = files[0].read_text().strip(), files[0].parent
    assert port == project.json("env", cwd=folder)["env"]["PORT"] != own.json("env")["env"]["PORT"]


@pytest.mark.parametrize("client", ["claude"])
def test_the_shell_has_the_ports_of_wherever_it_stands(client, project):
    worktree, show = project.start("api", by="ana"), 'echo "$PORT:$TASKFENCE_TASK"'
    answers = converse(client, project, show, f"cd .worktrees/api && {show}", show)
    in_main, in_worktree = (each.json("env")["env"]["PORT"] for each in (project, worktree))
    assert answers == [f"{in_main}:", f"{in_worktree}:api", f"{in_worktree}:api"]
