"""`doctor` fails when a client would not run the hooks that are installed."""

import json
import os
import shutil
from pathlib import Path

import pytest
from install.installing import script

from taskfence.clients import CLIENTS
from taskfence.install import switches
from taskfence.install.settings import sign_of_ours

OFF, ON = '{"disableAllHooks": true}', '{"disableAllHooks": false}'
SKIPPED = '// mine\n{"hooksConfig": {"disabled": ["taskfence"]}}'
APPROVED = '[hooks.state."ROOT/.codex/hooks.json:stop:0:0"]\ntrusted_hash = "x"\n'


@pytest.fixture
def programs(tmp_path, monkeypatch):
    """A folder that comes first on a PATH with no other Codex."""
    others = [folder for folder in os.get_exec_path() if not shutil.which("codex", path=folder)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *others]))
    return tmp_path / "bin"


@pytest.mark.parametrize(
    ("client", "files", "cause"),
    [
        ("claude", {"~/.claude/settings.json": f"\ufeff{OFF}"}, "disableAllHooks"),
        ("claude", {"~/.claude/settings.json": OFF, ".claude/settings.local.json": ON}, ""),
        ("claude", {"~/.claude/settings.json": "{"}, ""),
        ("codex", {"~/.codex/config.toml": "[features]\nhooks = false"}, "features.hooks"),
        ("codex", {".codex/config.toml": "features.codex_hooks = false"}, "codex_hooks"),
        ("codex", {"~/.codex/config.toml": ""}, "approves no hook"),
        ("codex", {"~/.codex/config.toml": APPROVED}, ""),
        ("gemini", {"~/.gemini/settings.json": '{"hooksConfig": {"enabled": false}}'}, "enabled"),
        ("gemini", {"~/.gemini/settings.json": SKIPPED}, "hooksConfig.disabled"),
        ("copilot", {".github/copilot/settings.json": OFF}, "disableAllHooks"),
        ("copilot", {".claude/settings.local.json": OFF}, "disableAllHooks"),
        ("copilot", {".github/hooks/taskfence.json": OFF}, "disableAllHooks"),
    ],
)
def test_a_setting_that_turns_hooks_off(repo, programs, client, files, cause):
    for name, text in files.items():
        repo.write({Path(name).expanduser(): text.replace("ROOT", str(repo.path))})
    check = switches.check(CLIENTS[client], repo.path)
    assert (check.status == "problem") == bool(cause) and cause in check.detail


def test_doctor_follows_the_variables(repo, tmp_path):
    repo.tf("init", "--agent=claude", "--agent=opencode")
    repo.write({tmp_path / "claude/settings.json": OFF})
    env = {"CLAUDE_CONFIG_DIR": str(tmp_path / "claude"), "OPENCODE_PURE": "1"}
    said = repo.tf("doctor", env=env, code=1).text
    assert "claude/settings.json turns" in said and "OPENCODE_PURE" in said


@pytest.mark.parametrize(
    ("hook", "status"),
    [
        ({}, "ok"),
        ({"trustStatus": "modified"}, "problem"),
        ({"enabled": False}, "problem"),
        ({"command": "another's"}, "problem"),
    ],
)
def test_codex_is_asked(repo, programs, hook, status):
    sound = {"command": "taskfence-launcher", "enabled": True, "trustStatus": "trusted"}
    reply = {"id": 2, "result": {"data": [{"hooks": [sound | {"eventName": "stop"} | hook]}]}}
    script(programs / "codex", f"head -n 3 >/dev/null; cat <<'END'\n{json.dumps(reply)}\nEND")
    assert switches.check(CLIENTS["codex"], repo.path).status == status


@pytest.mark.parametrize(("trust", "status"), [("trusted", "note"), ("untrusted", "problem")])
def test_approved_global_hooks_stand_in_for_the_projects(repo, monkeypatch, trust, status):
    hooks = [
        {"command": sign_of_ours(is_global), "enabled": True, "trustStatus": its}
        for is_global, its in ((True, trust), (False, "untrusted"))
    ]
    monkeypatch.setattr(switches, "_hooks_that_codex_lists", lambda root: hooks)
    assert switches.check_beside_global(CLIENTS["codex"], repo.path).status == status


def test_a_codex_that_fails_is_no_proof(repo, programs):
    script(programs / "codex", "echo unknown command; exit 2")
    assert switches.check(CLIENTS["codex"], repo.path).status == "note"


@pytest.mark.clients
def test_the_real_codex_says_what_it_has_approved(repo, programs):
    codex = Path(os.environ["CLIENTS_PREFIX"], "node_modules/.bin/codex")
    alone = "unshare --map-root-user --net --pid --kill-child"
    script(programs / "codex", f'exec env -i HOME="$HOME" PATH="$PATH" {alone} {codex} "$@"')
    repo.tf("init", "--agent=codex")
    assert "does not load" in repo.tf("doctor", code=1).text
    config = Path.home() / ".codex/config.toml"
    repo.write({config: f'[projects."{repo.path}"]\ntrust_level = "trusted"\n'})
    assert "skips taskfence's hooks" in repo.tf("doctor", code=1).text
    with config.open("a") as file:
        for hook in switches._hooks_that_codex_lists(repo.path):
            file.write(f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')
    assert "has approved each hook" in repo.tf("doctor").out
