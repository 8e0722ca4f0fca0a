"""Commits and stashes have authors too."""

import pytest
from conversations import Conversation, offered, script
from support import Repo

API, UI = "src/api/routes.py", "src/ui/app.js"
DESTROYS = "[destroys_foreign_work]"


def denied(conversation, commands):
    return [command for command in commands if not conversation.may_run(command)]


def commit(conversation, path):
    conversation.edit(path)
    assert conversation.run(f"git commit -qm Work {path}") == ""


@pytest.fixture
def hub(repo):
    hub = Repo.create(repo.path.parent / "hub.git", "--bare", files={})
    repo.git("remote", "add", "origin", hub.path)
    return hub


def test_anothers_commit_is_neither_amended_nor_dropped(plain, one, two):
    commit(one, API), commit(two, UI), two.stop()
    dropping = [
        "git commit --amend -m y",
        "git reset --hard HEAD~1",
        "git reset --soft HEAD^",
        "git checkout -B main HEAD~2",
        "git rebase --onto HEAD~2 HEAD",
        "GIT_SEQUENCE_EDITOR='sed -i 2d' git rebase -i HEAD~2",
        "git update-ref refs/heads/main HEAD~1",
        "git switch --detach && git branch -D main",
        "git commit --allow-empty -m x && git reset HEAD~2",
    ]
    fair = [
        "git rebase HEAD~2",
        "git pull --rebase",
        "git commit --allow-empty -m x && git commit --amend -m y",
        "git commit --allow-empty -m x && git reset --soft HEAD~1",
        "git branch backup && git reset --hard HEAD~1",
        "git switch -c mine && git reset --hard HEAD~1",
        "git reset --hard",
    ]
    assert denied(one, dropping + fair) == dropping
    assert denied(two, dropping[:3]) == []
    assert denied(Conversation(plain, "two", subagent="helper"), dropping[:3]) == []
    one.run(offered(one.before(dropping[1]), "git branch"))
    assert one.may_run(dropping[1])
    two.end()
    assert one.may_run(dropping[0])


def test_commits_that_overlap_go_to_their_makers(plain, one, two):
    one.edit(API), two.edit(UI)
    commands = {one: f"git commit -qm x {API}", two: f"git commit -qm x {UI}"}
    assert [each.before(command) for each, command in commands.items()] == ["", ""]
    for each, command in commands.items():
        plain.sh(command, env=each.shell_env)
    assert one.after(commands[one]) == ""
    assert not one.may_run("git commit --amend")  # While the other call is still in flight.
    assert two.after(commands[two]) == ""
    assert two.may_run("git reset HEAD~1") and not two.may_run("git reset HEAD~2")


def test_a_commit_keeps_its_maker_through_a_rebase(plain, one, two):
    plain.git("branch", "base")
    commit(two, UI), two.stop()
    plain.sh("git switch -q base && git commit -q --allow-empty -m on && git switch -q main")
    one.run("git rebase -q base")
    assert "moved HEAD" not in one.news() and not one.may_run("git reset --hard base")


def test_forced_pushes(plain, hub, one, two):
    plain.git("push", "-qu", "origin", "main")
    commit(one, API), one.run("git push -q origin HEAD:topic")
    forcing = [
        "git push -f origin HEAD~1:topic",
        "git push origin +HEAD~1:topic",
        "git push origin :topic",
    ]
    assert denied(two, forcing) == forcing and denied(one, forcing) == []
    assert DESTROYS in two.sh(script(forcing[0]), code=1)[0].err
    # Off the integration branch, only one's own.
    one.run("git push -q")
    assert one.may_run("git push -f origin HEAD~1:main")
    assert not one.may_run("git reset --hard HEAD~2 && git push --force-with-lease")
    one.end()
    assert not two.may_run("git push -f origin HEAD~1:main")
    assert Conversation(plain, "named", owner="lead").may_run("git push -f origin HEAD~1:main")
    plain.git("push", "-qf", "origin", "HEAD~1:main")


def test_between_owners(shop, hub, ana, bob):
    tree = shop.start("ui", by="bob")
    tree.commit({UI: "bob's\n"}, by="bob")
    shop.git("push", "-q", "origin", "main", "task/ui")
    force = "git push --force origin main:task/ui"
    assert "src/ui/app.js, which is for bob" in ana.before(force)
    assert bob.may_run(force)


def test_stashes(plain, one, two):
    one.edit(API)
    round_trip = "git stash && make; git stash pop"
    assert one.before(round_trip) == ""
    plain.git("stash", "-q")
    taking = ["git stash pop", "git stash apply", "git stash drop", "git stash clear"]
    assert denied(two, taking) == taking
    assert one.after(round_trip) == ""
    assert denied(two, taking) == taking
    assert one.run("git stash pop -q") == ""
    assert "[held_by_other]" in two.write(API)


def test_a_switch_waits_for_others_turns_and_is_told(plain, one, two):
    plain.git("branch", "other")
    commit(one, API)
    denial = two.before("git switch other")
    assert DESTROYS in denial and two.may_run("git switch -c new")
    two.run(offered(denial, "git worktree add"))
    plain.git("branch", "third", "other")
    one.stop()
    assert two.run("git switch -q third") == ""
    assert "moved HEAD" in one.prompt() and one.news() == ""


def test_giving_up_a_merge_that_another_is_settling(plain, one, two):
    plain.git("switch", "-qc", "side")
    plain.commit({UI: "side\n"})
    plain.git("switch", "-q", "main")
    plain.commit({UI: "main\n"})
    one.edit(API), one.run("git merge side", code=1)
    assert two.may_run("git merge --abort")
    one.write(UI, "both\n")
    assert DESTROYS in two.before("git merge --abort") and one.may_run("git merge --abort")


@pytest.mark.parametrize(
    ("runner", "hides"), [("pre-commit run", True), ("npx lint-staged", False)]
)
def test_a_hook_runner_that_would_hide_a_working_authors_edit(plain, one, two, runner, hides):
    plain.commit({".husky/pre-commit": runner}, hooks=False)
    one.edit(API), two.edit(UI)
    denial = two.before(f"git commit -m x {UI}")
    assert ("taskfence commit -m" in denial) == hides and "taskfence take" not in denial
    one.stop()
    assert two.may_run(f"git commit -m x {UI}")


def test_each_that_may_not_switch_is_offered_a_folder_that_is_free(plain, one, two):
    one.edit(API)
    for _ in range(2):
        two.run(offered(two.before("git switch -c mine HEAD~1"), "git worktree add"))
