"""After nothing but `init`: the guard outlasts a clean, a stash and a switch, or says so."""

import pytest
from conversations import Conversation, is_denial

PROJECT, CODEX = ".taskfence/project.toml", ".codex/hooks.json"


@pytest.mark.parametrize("command", ["git clean -fd", "git clean -fdx", "git stash -u"])
def test_a_project_that_vanishes_uncommitted_stays_in_force(repo, command):
    repo.tf("init", "--shared", "README.md")
    project = repo.read(PROJECT)
    one, two = Conversation(repo, "one"), Conversation(repo, "two")
    one.write("new.py", "work\n")
    repo.sh(command)
    assert not (repo.path / PROJECT).exists()
    repo.tf("restore", "new.py")
    assert repo.read("new.py") == "work\n"
    one.write("other.py")
    assert is_denial(two.write("other.py"))
    assert "is missing" in repo.tf("status").out
    assert "Put back" in repo.tf("init").out
    assert (repo.read(PROJECT), repo.json("status")["lapses"]) == (project, [])


def test_the_copy_follows_edits_and_gives_way_to_a_commit(repo):
    repo.tf("init")
    repo.write({PROJECT: 'integrator = "eve"'})
    repo.tf("status")
    repo.git("stash", "-u")
    assert repo.json("status")["integrator"] == "eve"
    repo.git("stash", "pop")
    repo.commit({PROJECT: 'integrator = "kim"'}, hooks=False)
    assert repo.json("status")["integrator"] == "kim"
    repo.commit({PROJECT: None}, hooks=False)
    assert "no taskfence project" in repo.tf("status", code=2).err


def test_everybody_hears_of_settings_that_a_clean_took(repo):
    repo.tf("init", "--agent=codex")
    repo.git("clean", "-fd")
    assert CODEX in Conversation(repo, "one").prompt()
    assert CODEX in repo.tf("status").out
    assert CODEX in repo.commit({"a": "1"}).err
    assert CODEX in repo.git("switch", "-c", "work").err
    repo.tf("doctor", code=1)
    assert repo.json("init")["agents"] == ["codex"]
    assert repo.json("status")["lapses"] == []


def test_an_old_branch_and_a_worktree_of_it_get_the_settings(repo, tmp_path):
    repo.git("branch", "old")
    repo.sh(repo.json("init", "--agent=codex", "--agent=gemini")["next"][0])
    settings = repo.read(CODEX)
    repo.git("worktree", "add", "-qd", tmp_path / "linked", "old")
    assert (tmp_path / "linked/.gemini/settings.json").exists()
    assert "taskfence" not in repo.git("switch", "old").err
    assert repo.read(CODEX) == settings
    Conversation(repo, "one").write("new.py")
    assert is_denial(Conversation(repo, "two").write("new.py"))
    repo.tf("init")
    assert repo.git("status", "--porcelain").out == "?? new.py\n"
    repo.git("switch", "main")
    assert repo.git("status", "--porcelain").out == "?? new.py\n"


def test_with_no_client_init_and_doctor_say_what_is_lacking(repo):
    said = repo.tf("init").out
    assert "No agent is guarded" in said and "taskfence init --agent codex" in said
    assert "but no agent is" in repo.tf("doctor").out
    said = repo.tf("init", env={"GEMINI_CLI": "1"}).out
    assert "Gemini CLI" in said and "open your agents" in said and "claim" not in said
    assert "Every installed guard fires" in repo.tf("doctor").out
