"""`init --local`, for one person in a team, and `uninstall --purge`."""

import shutil
from unittest import mock

import pytest
from conversations import Conversation, is_denial
from install.installing import files_below
from support import Repo, claim_flags, task_toml

from taskfence.clients import CLIENTS
from taskfence.install.uninstall import purge

API = "src/api/routes.py"


def status(repo, *flags):
    return repo.git("status", "--porcelain", "-uall", *flags).out


def test_a_days_work_leaves_nothing_of_taskfence_in_the_teams_repository(repo, tmp_path):
    repo.commit({".claude/settings.json": "{}", ".cursor/hooks.json": "{}"})
    repo.git("clone", "-q", "--bare", ".", tmp_path / "hub")
    repo.git("remote", "add", "origin", tmp_path / "hub")
    files = repo.git("ls-files").out
    answer = repo.json("init", "--local", *(f"--agent={name}" for name in CLIENTS))
    assert set(answer["agents"]) == set(CLIENTS) - {"cursor"}
    assert [warning[:21] for warning in answer["warnings"]] == ["Cursor is not guarded"]
    assert repo.json("init")["local"]
    assert status(repo) == "" and "not committed" not in repo.tf("status").out
    repo.tf("doctor")

    Conversation(repo, "one").write("new.py")
    assert is_denial(Conversation(repo, "two").write("new.py"))
    repo.git("clean", "-fd")
    repo.tf("restore", "new.py")
    repo.write({"new.py": None, ".taskfence/tasks/ui.toml": task_toml("ui", owner="bob")})
    repo.tf("claim", "api", "--path=src/api", by="ana")
    for task, owner, path in (("api", "ana", API), ("ui", "bob", "src/ui/app.js")):
        worktree = repo.start(task, by=owner)
        worktree.write({path: "new\n"})
        worktree.sh("git add -A && git commit -qm Work && git push -q origin HEAD")
        worktree.tf("deliver", task)
    repo.tf("integrate", "api", "ui")
    repo.tf("finish", "api", "ui")
    repo.git("push", "origin", "main")

    hub = Repo(tmp_path / "hub")
    assert hub.git("ls-tree", "-r", "--name-only", "main").out == files
    assert hub.git("show", f"main:{API}").out == "new\n"
    history = hub.git("log", "--all", "--format=fuller", "--decorate").out.lower()
    assert "taskfence" not in history and "task-owner" not in history
    assert [repo.task(name)["state"] for name in ("api", "ui")] == ["integrated"] * 2
    assert status(repo) == ""


def test_a_local_set_up_can_become_the_teams(repo):
    repo.tf("init", "--local", "--agent=codex", "--agent=claude")
    repo.sh(repo.json("init", "--no-local")["next"][0])
    assert repo.git("show", "--name-only", "--format=").out.split() == [
        *(".claude/settings.json", ".codex/hooks.json", ".gitignore", ".taskfence/project.toml")
    ]
    assert status(repo) == ""


def test_the_teams_project_takes_over_from_a_local_one(repo):
    repo.tf("init", "--local")
    repo.write({".taskfence/project.toml": 'integrator = "kim"'})
    repo.sh("git add -f .taskfence && git -c core.hooksPath=/dev/null commit -qm Adopt")
    assert "still ignores" in repo.tf("doctor").out
    repo.tf("init")
    repo.write({".taskfence/tasks/ui.toml": ""})
    assert status(repo) == "?? .taskfence/tasks/ui.toml\n"


@pytest.mark.parametrize("flags", [[], ["--purge"]])
def test_uninstall_reaches_a_worktree_whose_settings_still_call_the_hook(shop, flags):
    shop.sh(shop.json("init", "--agent=claude")["next"][0])
    ana = Conversation(shop.start("api", by="ana"), "a")
    assert is_denial(ana.write("src/ui/app.js"))
    shop.tf("uninstall", *flags)
    assert "taskfence hook" in ana.repo.read(".claude/settings.json")
    assert ana.start() + ana.write("src/ui/app.js") + ana.run("git commit -qam Free") == ""
    assert (shop.path / ".git/taskfence").exists() == (not flags)
    assert "uninstalled" in shop.tf("status").out
    shop.tf("init")
    assert is_denial(ana.write("src/ui/app.js"))


def test_purging_a_local_set_up_leaves_no_trace(repo):
    def all_but_objects():
        found = files_below(repo.path).items()
        return {name: file for name, file in found if not name.startswith(".git/objects")}

    before = all_but_objects()
    repo.tf("init", "--local", *(f"--agent={name}" for name in CLIENTS))
    repo.tf("claim", "api", *claim_flags("src/api"))
    repo.tf("uninstall", "--purge")
    for folder in (".git/refs/taskfence", ".git/logs/refs/taskfence"):  # Git leaves them, empty.
        shutil.rmtree(repo.path / folder, ignore_errors=True)
    assert all_but_objects() == before


@pytest.fixture
def lost(plain, one):
    """Of three saved files, one is on disk, one in a commit, and one nowhere but staged once."""
    for name in ("here", "committed", "lost"):
        one.write(name, "draft\n"), one.write(name, f"{name}\n")
    plain.commit({"committed": "committed\n"})
    plain.commit({"committed": "later\n"})
    plain.sh("git add lost && git rm -qf lost")
    return plain


def test_a_purge_stops_at_a_last_copy_until_it_is_told_to_go_on(lost):
    refusal = lost.json("uninstall", "--purge", code=1)
    assert [each["path"] for each in refusal["last_copies"]] == ["lost"]
    assert "+lost" in lost.tf(*refusal["hints"][0]["argv"][1:]).out
    assert (lost.path / ".git/taskfence-launcher").exists()
    said = lost.tf("uninstall", "--purge", "--yes").out
    assert "7 saves" in said and f"{refusal['last_copies'][0]['id']}  lost" in said
    assert not (lost.path / ".git/taskfence").exists()


def test_what_a_finished_worktree_had_from_the_main_checkout_is_no_last_copy(shop):
    shop.commit({".gitignore": ".env\n", ".worktreeinclude": ".env\n"}, hooks=False)
    shop.write({".env": "KEY=1\n"})
    shop.tf("start", "api", "--as=ana")
    shop.tf("release", "api", "--as=ana")
    shop.tf("finish", "api")
    shop.write({".env": "KEY=2\n"})
    [last] = shop.json("uninstall", "--purge", code=1)["last_copies"]
    assert last["path"] == ".worktrees/api/.env"
    shop.write({".env": "KEY=1\n"})
    assert shop.json("uninstall", "--purge")["purged"]["last_copies"] == []


def test_a_person_is_shown_the_last_copies_and_other_users_keep_theirs(lost):
    lost.write({".git/taskfence/saves/4242/log": "theirs"})
    agrees = mock.Mock(return_value=True)
    assert "saves/4242" in purge(str(lost.path), agrees).text
    assert agrees.call_args[0][0].endswith("  lost")
    assert list(files_below(lost.path / ".git/taskfence")) == [
        "saves",
        "saves/4242",
        "saves/4242/log",
    ]
