"""Git commands that would wreck, sweep up or commit others' work."""

import pytest
from conversations import Conversation, offered
from support import task_toml

API, UI = "src/api/routes.py", "src/ui/app.js"
DESTROYS = "[destroys_foreign_work]"
WRECKING = [
    "git reset --hard",
    "git checkout .",
    "git checkout -f",
    "git restore src",
    "cd src/api && git restore :/",
    "git stash",
    "git -C src/api stash push -m wip",
    "git switch other",
    "git checkout other",
    "git pull --rebase --autostash",
    "git rebase --abort",
    "git add -u",
]
ON_NEW_FILES = ["git clean -fd", "git stash -u", "git add -A", "git add ."]


def denied(conversation, commands, reason=DESTROYS):
    return [command for command in commands if reason in conversation.before(command)]


def test_they_pass_until_foreign_work_is_at_stake(shop, ana):
    shop.git("branch", "other", "HEAD~1")
    ana.write(API, "own\n"), ana.write("src/api/new.py"), shop.write({"src/ui/ignored.log": ""})
    assert denied(ana, WRECKING + ON_NEW_FILES, "taskfence") == []
    shop.write({"src/ui/new/file.js": ""})
    switches = ["git switch other", "git checkout other"]
    assert denied(ana, WRECKING + ON_NEW_FILES) == switches + ON_NEW_FILES
    shop.write({UI: "bob's\n"})
    assert denied(ana, WRECKING) == WRECKING
    narrow = [
        "git restore src/api",
        "cd src/api && git checkout . && git clean -fd && git add .",
        "git stash push -u -- src/api",
        "git clean -f",
        "git clean -fdn",
        "git clean -fdX",
        "git switch main",
        "git switch -c new",
        "git reset",
        f"git restore --staged {UI}",
        f"git rm --cached {UI}",
    ]
    assert denied(ana, narrow, "taskfence") == []


def test_a_folder_from_another_commit_writes_what_differs(shop, ana):
    shop.commit({UI: "newer\n"}, hooks=False)
    assert "[owned_by_other]" in ana.before("git checkout HEAD~1 -- src")
    assert ana.may_run("git checkout HEAD~1 -- docs src/api")


def test_stashes(shop, ana, bob):
    shop.write({UI: "bob's\n"})
    bob.sh("git stash")
    taking = ["git stash pop", "git stash drop", "git stash apply", "git stash clear"]
    assert denied(ana, taking) == taking
    assert denied(bob, taking) == []
    round_trip = "git stash && pytest; git stash pop"
    # With nothing to save, the pop would take bob's.
    assert DESTROYS in ana.before(round_trip)
    assert ana.may_run(f"echo x >> {API} && {round_trip}")
    shop.write({API: "own\n"})
    assert ana.may_run(round_trip)
    assert ana.may_run("git stash && git stash apply && git stash drop")
    twice = [f"{round_trip}; git stash pop", "git stash && git stash drop 1"]
    assert denied(ana, twice) == twice
    ana.sh("git stash")
    assert denied(ana, ["git stash pop", "git stash pop; git stash pop"]) == [
        "git stash pop; git stash pop"
    ]


def test_worktrees(shop, ana, bob):
    tree = shop.start("ui", by="bob").path
    removing = [f"git worktree remove --force {tree}", "git worktree remove ui", "git clean -ffdx"]
    assert denied(ana, removing) == removing
    assert denied(bob, removing) == []
    moving = [f"git -C {tree} {verb} main" for verb in ("reset --hard", "merge", "switch -d")]
    assert all("wrong_worktree" in ana.before(command) for command in moving)
    assert all(map(bob.may_run, moving))
    assert ana.may_run(f"git -C {tree} push origin HEAD")
    shop.git("worktree", "add", "-q", "../loose")
    assert ana.may_run("git worktree remove ../loose")
    shop.write({"../loose/CHANGELOG.md": "lead's\n"})
    assert DESTROYS in ana.before("git worktree remove -f ../loose")


def test_a_sweeping_add_offers_the_narrow_one(shop, ana):
    shop.write({API: "own\n", UI: "bob's\n"})
    assert DESTROYS in ana.before(f"git add {API} {UI}")
    making = "echo x > src/api/new.py && echo x > run.log"
    narrower = offered(ana.before(f"{making} && git add -A && git commit -m x"), "git add")
    assert ana.sh(f"{making} && {narrower} && git commit -m x")[1] == ""
    assert shop.git("status", "--porcelain").out == f" M {UI}\n"


def test_the_tool_hook_is_the_commit_gate_where_git_hooks_are_off(shop):
    gemini = Conversation(shop, "s", "gemini", owner="ana")
    untrack = f"git rm --cached {UI} && git commit -m x"
    assert "[owned_by_other]" in gemini.before(untrack)
    shop.write({API: "own\n", UI: "bob's\n", "src/ui/x.log": ""})
    refused = ["git commit -am x", "git commit -m x src", "git add -f src/ui/x.log"]
    assert denied(gemini, refused, "owner bob") == refused
    assert gemini.may_run(f"git add {API} && git commit -m x")

    shop.git("add", UI)
    refused = [
        f"git add {API} && git commit -m x",
        f"git commit -m x -i {API}",
        "git reset && git add -A",
        "git reset && git commit -am x",
    ]
    assert denied(gemini, refused, "owner bob") == refused
    assert gemini.may_run(f"git commit -m x {API}")
    assert gemini.may_run(f"git restore --staged {UI} && git add {API} && git commit -m x")
    assert gemini.may_run(f"git rm --cached -f src/api/missing; git commit -m x -- {API}")


def test_a_line_that_mends_a_contract_may_commit_it(shop, lead):
    contract = ".taskfence/tasks/new.toml"
    shop.write({contract: "owner ="})
    commit = "git add -A && git commit -m x"
    assert contract in lead.before(commit)
    lead.run(f"cat > {contract} <<'EOF'\n{task_toml('new')}EOF\n{commit}")
    assert shop.git("show", f"HEAD:{contract}").out == task_toml("new")


def test_ending_a_conflicted_merge(shop):
    tree = shop.start("api", by="ana")
    tree.commit({API: "mine\n", "CHANGELOG.md": "while it was lent\n"}, hooks=False)
    shop.commit({API: "trunk\n", "CHANGELOG.md": "trunk\n", UI: "trunk\n"}, hooks=False)
    ana = Conversation(tree, "s", "gemini")
    assert ana.sh("git merge main", code=1)[1] == ""
    assert ana.may_run("git reset --hard")
    assert ana.write_denial("CHANGELOG.md") == ""
    assert "[owned_by_other]" in ana.write_denial(UI)
    assert ana.may_run("git checkout --theirs CHANGELOG.md && git commit -am merge")

    endings = [
        "git commit -am x",
        "git add -A && git commit -m x",
        "git add .; git merge --continue",
    ]
    tree.write({API: "both\n", "CHANGELOG.md": "my own way\n"})
    assert denied(ana, endings, "[shared_artifact]") == endings
    tree.write({"CHANGELOG.md": "trunk\n"})
    assert denied(ana, endings, "taskfence") == []
    assert "UU CHANGELOG.md" in tree.git("status", "--porcelain").out
    ana.client = "claude"
    assert ana.sh(endings[1])[1] == ""


def test_a_stopped_merge_in_a_shared_checkout_is_not_anyones(shop, ana, lead):
    shop.git("switch", "-qc", "side")
    shop.commit({UI: "side\n"}, hooks=False)
    shop.git("switch", "-q", "main")
    shop.commit({UI: "main\n"}, hooks=False)
    shop.git("merge", "side", code=1)
    assert "[owned_by_other]" in ana.write_denial(UI)
    assert DESTROYS in ana.before("git reset --hard")
    assert lead.write_denial(UI) == ""


@pytest.mark.parametrize("count", [1, 40])
def test_taking_others_paths_out_of_a_branch_as_a_refusal_asks(shop, count):
    tree = shop.start("api", by="ana")
    strays = {UI: "stray\n"} | {f"src/ui/{number}.js": "" for number in range(count)}
    tree.commit({API: "own\n", **strays}, hooks=False)
    tree.commit({UI: "strays on\n"}, hooks=False)
    ana = Conversation(tree, "s")
    refusal = ana.tf("check", "--range", "main...HEAD", code=1).text
    restore = offered(refusal, "git restore")
    assert not ana.may_run(f"git restore --source=HEAD~1 {UI}")
    assert not ana.may_run("git restore --source=main CHANGELOG.md")
    assert not ana.may_run(f"{restore} && echo x >> {UI}")
    assert ana.sh(restore)[1] == ana.sh(offered(refusal, "git commit"))[1] == ""
    assert tree.git("diff", "--name-only", "main").out == f"{API}\n"


def test_git_in_a_folder_that_the_line_makes(shop, ana):
    shop.write({UI: "bob's\n"})
    assert DESTROYS in ana.before("mkdir -p a/b && cd a/b && git add -A")
    assert ana.may_run("mkdir -p a/b && cd a/b && touch c && git add . && git clean -fd")
    assert ana.may_run("git init ../scratch; cd ../scratch; git add -A; git reset --hard")


def test_a_link_to_a_folder_is_somebodys_file(plain, one, two):
    one.run("ln -s . here")
    for command in ("git clean -fd", "git stash -u"):
        assert "claude-1" in two.before(command), command
    assert "claude-1" in two.tf("take", "here", code=1).err


STOPPING = {
    "revert": "git revert -n HEAD",
    "merge": "git merge -q --no-ff --no-commit side",
    "cherry-pick": "git cherry-pick side~1; git checkout --theirs README.md; git add README.md",
}


@pytest.fixture(params=STOPPING)
def stopped(request, plain, one, two):
    """`one` is in the middle of an operation, and each conversation has a new file."""
    plain.git("switch", "-qc", "side")
    plain.commit({"README.md": "side\n"}), plain.commit({"README.md": "main\n", "side.txt": ""})
    plain.git("switch", "-q", "main")
    plain.commit({"README.md": "main\n"})
    two.write("theirs.py"), two.stop()
    one.run(STOPPING[request.param]), one.write("mine.py")
    return request.param


def test_a_refused_add_offers_what_works_in_a_stopped_operation(plain, one, stopped):
    denial = one.before("git add -A")
    assert "taskfence commit" not in denial and stopped in denial
    one.run(offered(denial, "git add")), one.run("git commit -qm Done")
    assert plain.git("status", "--short").out == "?? theirs.py\n"


@pytest.mark.parametrize("command", ["git commit -m Done", "git commit -am Done"])
def test_a_refused_commit_offers_what_works_in_a_stopped_operation(plain, one, stopped, command):
    plain.git("add", "-A")
    if "-am" in command:
        one.edit("mine.py")
    denial = one.before(command)
    assert "[held_by_other]" in denial and "taskfence commit" not in denial
    for line in denial.splitlines():
        if line.startswith("  git "):
            one.run(line)
    assert plain.git("status", "--short").out[2:] == " theirs.py\n"
    assert plain.git("ls-tree", "HEAD", "theirs.py").out == ""
    one.write("more.py")
    one.follow(one.before("git add -A && git commit -m More"), "taskfence commit")


@pytest.mark.parametrize("stopped", ["merge"], indirect=True)
def test_no_refusal_offers_to_unstage_what_a_merge_has_brought(plain, one, two, stopped):
    two.prompt(), two.edit("side.txt"), plain.git("add", "side.txt")
    denial = one.before("git commit -m Done")
    assert "side.txt" in denial and "--staged" not in denial
