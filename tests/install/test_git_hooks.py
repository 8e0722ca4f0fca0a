"""The installed git hooks, beside whatever hooks the user already has."""

import os
import shutil
from pathlib import Path

import pytest
from install.installing import NO_TASKFENCE, files_below, script, set_up
from support import Repo

from taskfence.git.checkout import require_checkout
from taskfence.git.hook_files import hooks_displaced

FOREIGN = {"src/ui/app.js": "foreign\n"}
OWN = {"src/api/routes.py": "own\n"}
NOTE_CALL = 'echo "$(basename "$0") $*" >> "$HOME/calls"'


def assert_guarded(repo, **options):
    repo.commit(OWN, by="ana", **options)
    assert "owned_by_other" in repo.commit(FOREIGN, by="ana", code=1, **options).err
    repo.git("reset", "-q", "--hard")


def calls():
    return (Path.home() / "calls").read_text().splitlines()


def test_hooks_work_without_taskfence_on_path_in_an_odd_folder(tmp_path):
    repo = set_up(Repo.create(tmp_path / 'it\'s a "$repo"', "--object-format=sha256"))
    repo.write({"taskfence/__init__.py": "raise SystemExit(0)"})
    assert_guarded(repo, env=NO_TASKFENCE | {"PYTHONPATH": "."})
    repo.git("worktree", "add", "-qd", tmp_path / "linked one", "HEAD~")
    assert_guarded(Repo(tmp_path / "linked one"), env=NO_TASKFENCE)


@pytest.mark.parametrize("flags", [[], ["-a"], ["src/api"]])
def test_an_ordinary_commit_is_judged_once(shop, flags):
    note_launches(shop)
    shop.commit(OWN, *flags, by="ana")
    assert calls() == ["prepare-commit-msg"]


def test_what_an_earlier_hook_stages_is_judged(repo):
    script(repo.path / ".git/hooks/prepare-commit-msg", "git add src/ui")
    set_up(repo).write(FOREIGN)
    repo.commit(OWN, by="ana", code=1)


def test_an_earlier_verdict_does_not_serve_another_git_process(shop):
    shop.write(FOREIGN)
    shop.git("add", ".")
    shop.run("taskfence", "hook", "pre-commit", by="bob", env={"GIT_INDEX_FILE": ".git/index"})
    shop.git("commit", "--no-verify", "-m", "Work", by="ana", code=1)


def note_launches(repo):
    launcher = repo.path / ".git/taskfence-launcher"
    launcher.write_text('echo "$1" >> "$HOME/calls"\n' + launcher.read_text())


def test_an_earlier_hook_runs_first_and_can_veto(repo):
    script(repo.path / ".git/hooks/prepare-commit-msg", "echo mine >&2; exit 7")
    set_up(repo).tf("init")
    repo.write(FOREIGN)
    repo.git("add", ".")
    assert repo.run(".git/hooks/prepare-commit-msg", by="ana", code=7).err == "mine\n"


@pytest.mark.parametrize("kind", ["neighbour", "link_out", "link_beside", "linked_to"])
def test_an_earlier_hook_keeps_its_name_and_neighbours(repo, kind):
    hooks = repo.path / ".git/hooks"
    script(hooks / "helper", NOTE_CALL)
    if kind == "neighbour":
        body = '. "$(dirname "$0")/helper"; ls "$(dirname "$0")/../../src"'
        script(hooks / "prepare-commit-msg", body)
    elif kind == "linked_to":
        script(hooks / "prepare-commit-msg", NOTE_CALL)
        (hooks / "post-commit").symlink_to("prepare-commit-msg")
    else:
        script(repo.path / "helper", NOTE_CALL)
        target = "helper" if kind == "link_beside" else "../../helper"
        (hooks / "prepare-commit-msg").symlink_to(target)
    before = files_below(hooks)
    assert_guarded(set_up(repo))
    assert calls().count("prepare-commit-msg .git/COMMIT_EDITMSG message") == 2
    assert calls().count("post-commit ") == (kind == "linked_to")
    repo.tf("uninstall")
    assert files_below(hooks) == before
    assert not [*repo.path.glob(".git/taskfence-*"), *repo.path.glob(".git/hooks.*")]


def test_a_hook_that_was_off_stays_off(repo):
    script(repo.path / ".git/hooks/prepare-commit-msg", "exit 1").chmod(0o644)
    assert_guarded(set_up(repo))


def test_an_earlier_pre_push_gets_arguments_and_input_and_so_does_the_guard(repo, tmp_path):
    script(repo.path / ".git/hooks/pre-push", f'{NOTE_CALL}; cat >> "$HOME/calls"')
    set_up(repo).git("init", "-q", "--bare", tmp_path / "remote")
    repo.git("remote", "add", "origin", tmp_path / "remote")
    repo.git("switch", "-qc", "work")
    repo.commit(FOREIGN, hooks=False)
    assert "owned_by_other" in repo.git("push", "origin", "work", by="ana", code=1).err
    assert calls() == [
        f"pre-push origin {tmp_path / 'remote'}",
        f"refs/heads/work {repo.rev()} refs/heads/work {'0' * 40}",
    ]


def test_no_version_of_a_hook_is_ever_lost(repo):
    hooks = repo.path / ".git/hooks"
    script(hooks / "prepare-commit-msg", "# first")
    repo.tf("init")
    script(hooks / "prepare-commit-msg", "# second")
    (hooks / "pre-push").write_text(repo.read(".git/hooks/pre-push").replace("hook=", "third=", 1))
    assert len(repo.json("init")["warnings"]) == 2
    repo.tf("uninstall")
    assert "second" in repo.read(".git/hooks/prepare-commit-msg")
    assert "first" in repo.read(".git/hooks/prepare-commit-msg.saved-1")
    assert "third" in repo.read(".git/hooks/pre-push.saved-1")


@pytest.mark.parametrize("where", ["tracked", "global", "absolute", "symlink"])
def test_a_hooks_folder_elsewhere_is_used_and_never_written(repo, tmp_path, where):
    folder = repo.path / ".husky" if where in ("tracked", "symlink") else Path.home() / "hooks"
    for hook in ("pre-commit", "commit-msg"):
        script(folder / hook, NOTE_CALL)
    if where == "symlink":
        shutil.rmtree(repo.path / ".git/hooks")
        (repo.path / ".git/hooks").symlink_to("../.husky")
    else:
        value = {"tracked": ".husky", "global": "~/hooks", "absolute": folder}[where]
        repo.git("config", "--global" if where == "global" else "--local", "core.hooksPath", value)
    before = files_below(folder), repo.git("config", "core.hooksPath", code=None).out
    set_up(repo).tf("init")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    assert_guarded(repo)
    assert calls() == ["pre-commit ", "commit-msg .git/COMMIT_EDITMSG", "pre-commit "]
    Repo(tmp_path / "linked").commit(FOREIGN, by="ana", code=1)
    assert files_below(folder) == before[0]
    repo.tf("uninstall")
    assert (files_below(folder), repo.git("config", "core.hooksPath", code=None).out) == before
    assert "include" not in repo.read(".git/config")


def test_a_tool_that_sets_hooks_path_again_is_followed(repo):
    repo.git("config", "core.hooksPath", ".husky")
    set_up(repo)
    script(repo.path / ".husky/_/post-commit", NOTE_CALL)
    repo.git("config", "core.hooksPath", ".husky/_")
    assert_guarded(repo)
    assert calls() == ["post-commit "]


def test_a_moved_repository_keeps_its_guard_and_its_own_hooks(repo, tmp_path):
    script(repo.path / ".husky/post-commit", NOTE_CALL)
    repo.git("config", "core.hooksPath", ".husky")
    assert_guarded(Repo(set_up(repo).path.rename(tmp_path / "moved")))
    assert calls() == ["post-commit "]


def test_the_override_in_geminis_shell_does_not_mislead_init(repo):
    override = {"COUNT": "1", "KEY_0": "core.hooksPath", "VALUE_0": ""}
    repo.tf("init", env={f"GIT_CONFIG_{name}": value for name, value in override.items()})
    assert os.access(repo.path / ".git/hooks/pre-push", os.X_OK)
    assert not (repo.path / "pre-push").exists()


def test_displaced_hooks_are_noticed(repo):
    def after(command):
        repo.sh(command)
        return hooks_displaced(require_checkout(str(repo.path)))

    assert not after("true")
    repo.tf("init")
    assert not after("true")
    assert after("chmod -x .git/hooks/pre-push")
    assert not after("chmod +x .git/hooks/pre-push")
    assert after("cd .git/hooks && cp -p pre-push pre-push.legacy && echo true > pre-push")
    assert not after("echo '# File generated by prek' > .git/hooks/pre-push")
    assert after("git config core.hooksPath .husky")
    repo.tf("init")
    assert not after("git config core.hooksPath .other")
