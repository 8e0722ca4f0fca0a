"""A project that the release set up goes on when the package is replaced under it."""

import json
import re

import pytest
from conversations import Conversation
from install.installing import NO_TASKFENCE, PROJECT, Site, files_below, script
from support import Repo, claim_flags

from taskfence.clients import CLIENTS

RELEASES = ("7c3b257", "55c116a")
RELEASED_CLIENTS = ("claude", "codex", "copilot", "cursor", "gemini")
QUERIES = [
    ("status", "--all"),
    ("who", "src/api/routes.py"),
    ("check", "src/api/routes.py"),
    ("brief",),
    ("log",),
]
THEIR_SETTINGS = '{"model":"x",  "hooks": {"Stop": [], "PostToolUse": [{"hooks": []}]}}'


@pytest.fixture(params=RELEASES)
def site(tmp_path, request):
    """Holds a release."""
    release = request.param
    archive, source = tmp_path / "release.tar", tmp_path / "release"
    if Repo(PROJECT).git("archive", "-o", archive, release, "src", "hooks", code=None).code:
        pytest.skip(f"this copy's history lacks the release, {release}")
    source.mkdir()
    Repo(source).run("tar", "-xf", archive)
    return Site(tmp_path / "site").install(source)


def denial(repo, cwd, path, by):
    """What the command that the release installed answers to a write."""
    entry = json.loads(repo.read(".claude/settings.json"))["hooks"]["PreToolUse"][0]
    payload = CLIENTS["claude"].sample_payload(by, str(cwd.path), "Write", {"file_path": path})
    command = entry["hooks"][0]["command"]
    return cwd.sh(command, stdin=json.dumps(payload), by=by, env=NO_TASKFENCE).text


def keys(value, above=""):
    """Every key at any depth, by its path."""
    if isinstance(value, list):
        return {key for item in value for key in keys(item, above)}
    if isinstance(value, dict):
        return {above}.union(*(keys(item, f"{above}.{key}") for key, item in value.items()))
    return {above}


def take_a_task_to_delivery(run, repo, task, by):
    answers = [run(repo, "claim", task, *claim_flags(f"src/{task}"), by=by)]
    answers.append(run(repo, "start", task, by=by))
    worktree = Repo(answers[-1]["path"])
    worktree.commit({f"src/{task}/new.txt": "new\n"}, by=by, env=NO_TASKFENCE)
    return worktree, [*answers, run(worktree, "deliver", task, by=by)]


@pytest.mark.parametrize("site", RELEASES[:1], indirect=True)
def test_work_goes_on_with_the_old_launcher_caches_and_settings(repo, site):
    site.json(repo, "init", "--integrator=lead", "--agent=claude")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add taskfence")
    site.json(repo, "claim", "ui", *claim_flags("src/ui"), by="bob")
    worktree, released = take_a_task_to_delivery(site.json, repo, "api", by="ana")
    released += [site.json(worktree, *query, by="ana") for query in QUERIES]
    assert "owned_by_other" in denial(repo, worktree, "src/ui/app.js", by="ana")
    installed = repo.read(".git/taskfence-launcher")
    assert str(site.folder) in installed

    site.install()

    assert "owned_by_other" in denial(repo, worktree, "src/ui/app.js", by="ana")
    assert "policy_file" in denial(repo, repo, ".claude/settings.json", by="bob")
    assert denial(repo, repo, "src/ui/app.js", by="bob") == ""
    refusal = repo.commit({"src/ui/app.js": "x"}, by="cy", env=NO_TASKFENCE, code=1)
    assert "owner bob" in refusal.err
    repo.git("commit", "-qm", "Work", by="bob", env=NO_TASKFENCE)

    queried = [worktree.json(*query, by="ana") for query in QUERIES]
    _worktree, answers = take_a_task_to_delivery(Repo.json, repo, "cart", by="cy")
    for old, new in zip(released, answers + queried, strict=True):
        assert new["status"] == old["status"]
        assert not keys(old) - keys(new)
    assert repo.json("integrate", "api", by="lead")["status"] == "integrated_snapshot_ready"
    assert repo.read("src/api/new.txt") == "new\n"
    assert repo.json("finish", "api", by="ana")["status"] == "removed"
    assert repo.read(".git/taskfence-launcher") == installed


def test_an_old_installation_is_named_upgraded_and_removed_exactly(repo, site):
    def files():
        found = files_below(repo.path).items()
        return {name: file for name, file in found if not re.match(r"\.git/(?!hooks)", name)}

    repo.write({".taskfence/project.toml": 'integrator = "lead"'})
    repo.commit({".claude/settings.json": THEIR_SETTINGS})
    script(repo.path / ".git/hooks/pre-commit", "# mine")
    original = files()
    site.json(repo, "init", *(f"--agent={name}" for name in RELEASED_CLIENTS))
    site.install()

    assert "another version of taskfence wrote" in repo.json("status")["lapses"][0]
    assert "taskfence init" in Conversation(repo, "one").prompt()
    checks = repo.json("doctor", code=1)["checks"]
    assert {check["name"]: check["fix"] for check in checks}["launcher"] == "taskfence init"

    assert repo.json("init")["warnings"] == []
    assert repo.read(".git/hooks/pre-commit").endswith("# mine\n")
    assert repo.json("status")["lapses"] == []
    assert not [check for check in repo.json("doctor")["checks"] if check["status"] == "warning"]
    assert repo.json("uninstall")["warnings"] == []
    assert files() == original


@pytest.mark.parametrize("client", ["codex", "opencode"])
def test_settings_that_another_version_wrote_are_named(plain, one, client):
    name = CLIENTS[client].settings
    plain.tf("init", "--agent", client)
    assert one.prompt() == ""
    plain.write({name: plain.read(name).replace("tf_dir", "folder")})
    assert name in plain.tf("status").out and name in plain.tf("doctor", code=1).text
    one.follow(told := one.prompt(), "taskfence init")
    assert name in told and plain.json("status")["lapses"] == []
