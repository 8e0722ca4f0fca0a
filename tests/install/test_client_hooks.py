"""The clients' settings: what `init` puts there, how that runs, and how it goes again."""

import json
import re
import sys

import pytest
from install.installing import NO_TASKFENCE, files_below, set_up
from support import Repo

from taskfence.clients import CLIENTS
from taskfence.git.checkout import require_checkout
from taskfence.install import clients
from taskfence.install.worktree import is_equipment

THEIR_HOOK = {"matcher": "Bash", "hooks": [{"type": "command", "command": "echo mine"}]}


def run_installed(repo, client, cwd, target, shell="sh"):
    """What the command in the settings answers to a write, with no taskfence on PATH."""
    settings = repo.read(clients.named(client).settings)
    if clients.named(client).plugin:
        hook = {"command": json.loads(re.search("const COMMAND = (.*);", settings)[1])}
    else:
        entry = json.loads(settings)["hooks"][clients.named(client).before_event][0]
        hook = entry.get("hooks", [entry])[0]
    payload = {"cwd": str(cwd), "tool_name": "Write", "tool_input": {"file_path": str(target)}}
    if client == "copilot":
        payload = {"cwd": str(cwd), "toolName": "create", "toolArgs": {"path": str(target)}}
    command = hook.get("command") or hook["bash"]
    return repo.run(
        shell, "-c", command, cwd=cwd, by="ana", env=NO_TASKFENCE, stdin=json.dumps(payload)
    ).text


def test_every_client_is_guarded_and_holds_no_path_of_this_machine(repo):
    set_up(repo, *CLIENTS)
    for client in clients.CLIENTS:
        assert "owned_by_other" in run_installed(repo, client.name, repo.path, "src/ui/x", "bash")
        assert run_installed(repo, client.name, repo.path, "src/api/x") == ""
        assert str(repo.path) not in repo.read(client.settings)
        assert sys.prefix not in repo.read(client.settings)
    assert "settings.local" not in repo.git("status", "--porcelain", "-uall").out


def test_the_command_finds_the_launcher_from_anywhere_in_the_project(tmp_path):
    repo = set_up(Repo.create(tmp_path / "it's a repo"), "codex")
    repo.git("worktree", "add", "-qd", tmp_path / "a sibling")
    Repo.create(tmp_path / "a sibling/vendor/plain")
    library = Repo.create(tmp_path / "library")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.path, "module")
    for cwd in ("src/api", "module/docs", "../a sibling", "../a sibling/vendor/plain/docs"):
        answer = run_installed(repo, "codex", repo.path / cwd, repo.path / "src/ui/x")
        assert "owned_by_other" in answer, cwd


def test_a_teammate_with_nothing_installed_is_left_alone(repo, tmp_path):
    set_up(repo, *CLIENTS).git("add", ".")
    repo.git("commit", "-qm", "Add hooks")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    for client in CLIENTS:
        assert run_installed(clone, client, clone.path, "src/ui/x") == ""
    clone.tf("init")
    assert "came with the repository" in clone.tf("uninstall").out
    assert clone.git("status", "--porcelain").out == ""


def test_settings_come_back_byte_for_byte(shop):
    theirs = {"model": "x", "hooks": {"PreToolUse": [THEIR_HOOK], "Stop": []}}
    commented = '\ufeff{\r\n\t// Keep "this".\r\n\t"url": "http://a/*b*/" // and this\r\n}'
    shop.write({".claude/settings.json": json.dumps(theirs), ".gemini/settings.json": commented})
    shop.write({"dotfiles/codex.json": "", ".codex/config.toml": ""})
    (shop.path / ".codex/hooks.json").symlink_to("../dotfiles/codex.json")
    (shop.path / ".claude/settings.json").chmod(0o600)
    before = working_files(shop), shop.read(".git/info/exclude")
    for _twice in range(2):
        shop.tf("init", *(f"--agent={client}" for client in CLIENTS))
    merged = json.loads(shop.read(".claude/settings.json"))
    assert merged["model"] == "x"
    assert merged["hooks"]["PreToolUse"][:-2] == [THEIR_HOOK]
    assert '// Keep "this".' in shop.read(".gemini/settings.json")
    shop.tf("uninstall")
    assert (working_files(shop), shop.read(".git/info/exclude")) == before


def test_settings_edited_since_lose_only_our_entries(repo):
    repo.tf("init", "--agent=claude", "--agent=gemini")
    claude = json.loads(repo.read(".claude/settings.json"))
    claude["hooks"]["PostToolUse"][0]["hooks"] += THEIR_HOOK["hooks"]
    gemini = json.loads(repo.read(".gemini/settings.json"))
    edits = {
        ".claude/settings.json": claude,
        ".claude/settings.local.json": gemini | {"last": 1},
        ".gemini/settings.json": {"first": 1} | gemini,
    }
    repo.write({name: json.dumps(values, indent=2) for name, values in edits.items()})
    repo.tf("uninstall")
    assert [json.loads(repo.read(name)) for name in edits] == [
        {"hooks": {"PostToolUse": [THEIR_HOOK]}},
        {"last": 1},
        {"first": 1},
    ]


def test_one_broken_file_does_not_hold_up_uninstall(repo):
    repo.tf("init", "--agent=claude", "--agent=codex")
    sound = repo.read(".claude/settings.json")
    repo.write({".claude/settings.json": sound + "oops"})
    assert "not JSON" in repo.tf("uninstall").out
    assert not (repo.path / ".codex").exists()
    repo.write({".claude/settings.json": sound})
    repo.tf("uninstall")
    assert not (repo.path / ".claude/settings.json").exists()


@pytest.fixture
def started(repo):
    return set_up(repo, *CLIENTS).start("api", by="ana")


def test_a_new_worktree_is_equipped_clean_and_removable(repo, started):
    assert (started.path / ".codex").is_dir()
    assert started.git("status", "--porcelain", "-uall").out == ""
    for client in ("gemini", "cursor", "copilot"):
        assert "owned_by_other" in run_installed(started, client, started.path, "src/ui/x")
    assert repo.json("finish", "api", by="ana")["status"] == "removed"


def test_an_edited_copy_is_the_users(repo, started):
    checkout = require_checkout(str(started.path))
    assert is_equipment(checkout, ".gemini/settings.json")
    assert is_equipment(checkout, ".gemini/")
    started.write({".gemini/settings.json": "{}"})
    assert not is_equipment(checkout, ".gemini/settings.json")
    assert not is_equipment(checkout, ".gemini/")
    assert not is_equipment(checkout, "README.md")
    repo.tf("uninstall")
    assert started.git("status", "--porcelain", "--ignored", "-uall").out == (
        "?? .gemini/settings.json\n"
    )


def test_a_committed_file_without_our_hooks_is_reported_and_left(repo):
    repo.commit({".gemini/settings.json": "{}"})
    assert "Gemini CLI has no taskfence hooks" in set_up(repo).tf("start", "api", by="ana").text
    assert repo.read(".worktrees/api/.gemini/settings.json") == "{}"


def test_init_refreshes_an_unchanged_copy(repo, started):
    settings = json.loads(repo.read(".gemini/settings.json")) | {"theme": "dark"}
    repo.write({".gemini/settings.json": json.dumps(settings)})
    repo.tf("init")
    assert json.loads(started.read(".gemini/settings.json")) == settings
    assert is_equipment(require_checkout(str(started.path)), ".gemini/settings.json")


def working_files(repo):
    return {name: file for name, file in files_below(repo.path).items() if name[:5] != ".git/"}
