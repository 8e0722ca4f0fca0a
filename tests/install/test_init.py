"""`init` and `uninstall`, as far as the project is concerned."""

import tomllib

import pytest
from install.installing import files_below
from support import Repo

from taskfence.install.proposals import proposed_tooling

PROJECT = ".taskfence/project.toml"


def config(repo, key):
    return repo.git("config", f"taskfence.{key}", code=None).out.strip()


def test_it_proposes_shared_artifacts_and_detects_clients(repo):
    repo.write({"uv.lock": "", ".github/workflows/ci.yml": "", "CLAUDE.md": ""})
    repo.tf("init", cwd="src/api")
    candidates = '# shared = ["CHANGELOG.md", "uv.lock", ".github/workflows"]'
    assert f"\nshared = []\n{candidates}\n" in repo.read(PROJECT)
    assert tomllib.loads(repo.read(PROJECT)) == {
        "format": 1,
        "branch": "main",
        "integrator": "lead",
        "shared": [],
        "setup": ["uv sync --frozen"],
        "disposable": [
            *("**/__pycache__/", "**/.venv/", "**/.pytest_cache/", "**/.mypy_cache/"),
            *("**/.ruff_cache/", "**/*.egg-info/"),
        ],
        "defaults": {
            "acceptance": ["manual: the change is reviewed"],
            "stop_conditions": ["a file outside the task's paths must change"],
        },
        "people": {"lead": ["test@example.org"]},
    }
    assert repo.json("init")["agents"] == ["claude"]
    assert (config(repo, "owner"), config(repo, "branch")) == ("lead", "main")


@pytest.mark.parametrize("has_commit", [True, False])
def test_the_next_commands_paste_and_run(tmp_path, has_commit):
    files = {"docs/a.md": ""} if has_commit else {}
    repo = Repo.create(tmp_path / "it's here", "--initial-branch=trunk", files=files)
    (repo.path / "docs").mkdir(exist_ok=True)
    steps = repo.json("init", "--agent=claude", cwd="docs")["next"]
    assert len(steps) == 3
    repo.sh(" && ".join(steps), cwd="docs")
    assert repo.git("status", "--porcelain").out == ""
    assert config(repo, "branch") == "trunk"
    assert steps[-1] == "taskfence status"
    assert repo.read(".gitignore") == "/.worktrees/\n"
    repo.tf("claim", "my-task", "--path", "src/my-task")


def test_the_commit_that_a_later_run_suggests_takes_all_of_the_set_up(repo):
    repo.tf("init", "--agent=gemini")
    repo.sh(repo.json("init", "--agent=codex")["next"][0])
    assert repo.git("status", "--porcelain").out == ""


def test_each_part_of_a_repository_gets_one_installer():
    locks = ["yarn.lock", "package-lock.json", "web app/package-lock.json", "core/Cargo.lock"]
    assert proposed_tooling([*locks, "docs/uv.lock", "a/b/Gemfile.lock"]) == (
        ["yarn install --frozen-lockfile", "cd './web app' && npm ci"],
        ["**/__pycache__/", "**/node_modules/", "**/target/"],
    )


@pytest.mark.parametrize(
    ("before", "after"),
    [(b"a\r\nb", b"a\r\nb\r\n/.worktrees/\r\n"), (b".worktrees\n", b".worktrees\n")],
)
def test_the_worktrees_folder_is_ignored_once(repo, before, after):
    repo.write({".gitignore": before})
    repo.tf("init")
    assert (repo.path / ".gitignore").read_bytes() == after


def test_names_stay_text(repo):
    repo.tf("init", "--shared", 'a "b"\'.md', "--shared", "{x,y}.lock")
    assert tomllib.loads(repo.read(PROJECT))["shared"] == ['a "b"\'.md', "{x,y}.lock"]


def test_repeating_it_changes_nothing(repo):
    repo.tf("init", "--agent=claude", "--agent=copilot")
    before = lasting_files(repo)
    assert "--integrator was not used" in repo.tf("init", "--integrator=eve").out
    assert lasting_files(repo) == before


def test_a_teammate_gets_the_branch_and_is_not_the_integrator(repo, tmp_path):
    repo.make_project({"branch": "develop"})
    repo.git("branch", "develop")
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.tf("init")
    assert (config(clone, "owner"), config(clone, "branch")) == ("", "develop")
    assert clone.git("status", "--porcelain").out == ""


def test_an_unreachable_remote_is_a_warning(repo, tmp_path):
    repo.git("remote", "add", "origin", tmp_path / "gone")
    [warning] = repo.make_project({"remote": "origin"}).json("init")["warnings"]
    assert "taskfence sync" in warning


def test_from_a_linked_worktree_it_sets_up_the_whole_clone(repo, tmp_path):
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    linked = Repo(tmp_path / "linked")
    linked.tf("init", "--agent=gemini", "--shared=CHANGELOG.md")
    assert config(repo, "branch") == "main"
    assert linked.read(".gemini/settings.json") == repo.read(".gemini/settings.json")
    linked.commit({"CHANGELOG.md": "x"}, by="ana", code=1)


@pytest.mark.parametrize(
    ("files", "flags", "cause"),
    [
        ({".claude/settings.json": "{oops"}, [], "settings.json: it is not JSON"),
        ({".claude/settings.local.json": "[]"}, [], "not a JSON object"),
        ({".codex/hooks.json": '{"hooks": {"PreToolUse": 1}}'}, [], "not a list"),
        ({".gemini/settings.json": '{"hooks": {/* why */}}'}, [], "comment"),
        ({".cursor": "a file"}, [], ".cursor"),
        ({PROJECT: "integrator = "}, [], "project.toml:1"),
        ({PROJECT: 'integrator = "a"\nbranch = "nope"'}, [], "git branch nope"),
        ({}, ["--shared", "../out"], ".."),
    ],
)
def test_bad_input_changes_nothing(repo, files, flags, cause):
    repo.write(files)
    before = lasting_files(repo)
    assert cause in repo.tf("init", *flags, code=2).text
    assert lasting_files(repo) == before


def test_outside_a_repository_it_says_so(tmp_path):
    assert "git init" in Repo(tmp_path).tf("init", code=2).text


def test_uninstall_keeps_the_records_and_needs_no_sound_contract(shop):
    shop.start("api", by="ana")
    kept = shop.rev("refs/taskfence/ledger"), config(shop, "clone")
    shop.commit({PROJECT: "broken"}, hooks=False)
    shop.tf("uninstall")
    shop.tf("uninstall")
    assert (shop.rev("refs/taskfence/ledger"), config(shop, "clone")) == kept
    assert shop.git("status", "--porcelain").out == ""
    shop.commit({"src/ui/app.js": "free"}, by="ana")


def test_an_agent_cannot_uninstall(shop):
    assert shop.json("uninstall", env={"CLAUDECODE": "1"}, code=1)["reasons"] == ["guard_bypass"]
    assert (shop.path / ".git/hooks/prepare-commit-msg").exists()


def lasting_files(repo):
    """All but the caches."""
    found = files_below(repo.path).items()
    return {name: file for name, file in found if not f"{name}/".startswith(".git/taskfence/")}
