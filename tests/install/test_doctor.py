"""`doctor` proves the guards, finds what is wrong with them, and its fixes work."""

import pytest
from install.installing import files_below, script, set_up

from taskfence.clients import CLIENTS


def findings(repo, status, code):
    checks = repo.json("doctor", code=code)["checks"]
    return [check for check in checks if check["status"] == status]


def test_a_sound_install_passes_and_nothing_changes(repo):
    script(repo.path / ".git/hooks/prepare-commit-msg", "touch ran")
    set_up(repo, *CLIENTS).tf("status")
    before = files_below(repo.path)
    report = repo.tf("doctor").out
    assert all(f"ok       {name}:" in report for name in (*CLIENTS, "git pre-push"))
    assert "/hooks" in report
    assert files_below(repo.path) == before


@pytest.mark.parametrize(
    ("damage", "name"),
    [
        ("chmod -x .git/hooks/pre-push", "git pre-push"),
        ("echo 'exit 0' > .git/taskfence-launcher", "codex"),
        ("git config core.hooksPath .husky", "git hooks"),
        ("echo '{}' > .codex/hooks.json", "codex"),
    ],
)
def test_a_guard_that_does_not_fire_is_found_and_the_fix_mends_it(repo, damage, name):
    set_up(repo, "codex").sh(damage)
    fixes = {check["name"]: check["fix"] for check in findings(repo, "problem", 1)}
    repo.sh(fixes[name])
    repo.tf("doctor")


def test_it_reports_broken_contracts_locks_and_switches(repo, monkeypatch):
    monkeypatch.setattr("taskfence.git.lock_files._PATIENCE", 0)
    set_up(repo, "claude").commit({".taskfence/tasks/api.toml": "owner = "}, hooks=False)
    repo.write({".git/refs/taskfence/ledger.lock": ""})
    repo.write({".claude/settings.json": '{"disableAllHooks": true}'})
    details = "\n".join(check["detail"] for check in findings(repo, "problem", 1))
    assert all(part in details for part in ("api.toml:1", "ledger.lock", "disableAllHooks"))


def test_it_warns_of_what_is_not_in_force(repo):
    repo.make_project({"branch": "develop"}, api={"owner": "ana"})
    repo.write({".taskfence/tasks/api.toml": None, "GEMINI.md": ""})
    warned = [check["name"] for check in findings(repo, "warning", 0)]
    assert warned == ["contracts", "branch", "gemini"]


def test_it_reports_an_old_git(shop, tmp_path):
    real = shop.sh("command -v git").out.strip()
    script(tmp_path / "bin/git", f'[ "$3" = version ] && exec echo git version 2.34.1; {real} "$@"')
    path = f"{tmp_path / 'bin'}:{shop.sh('echo $PATH').out.strip()}"
    assert "2.38" in shop.tf("doctor", env={"PATH": path}, code=1).text
