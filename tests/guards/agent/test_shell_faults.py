"""Commands that were once misjudged, each as ana's call in a scene of its own."""

import os

import pytest
from conversations import Conversation, is_denial, offered
from support import Repo, cases

FILES = {
    ".gitignore": "build/\n",
    "CHANGELOG.md": "# Changelog\n",
    "src/api/app.py": "x = 1\n",
    "src/ui/app.js": "export {};\n",
}
CASES = cases("shell_faults.jsonl") + cases("shell_faults_more.jsonl")
HOOKS_OFF = {
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "core.hooksPath",
    "GIT_CONFIG_VALUE_0": "",
}


@pytest.fixture
def scene(tmp_path, replays):
    def set_up():
        repo = Repo.create(tmp_path / "repo", files=FILES)
        shared = {"shared": ["CHANGELOG.md", "package.json", "package-lock.json"]}
        repo.make_project(shared, api={"owner": "ana"}, ui={"owner": "bo"})

    return replays.run("scene", Repo(tmp_path / "repo"), set_up)


def verdict(ana, command):
    told = ana.before(command)
    assert "could not judge" not in told, told
    return "deny" if is_denial(told) else "allow"


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, scene):
    """A case has one `command` and what to `expect`, or lists of those to `deny` and `allow`."""
    scene.sh(case.get("before", ""), env=HOOKS_OFF, code=None)
    place = scene.start("api", by="ana") if case.get("worktree") else scene
    ana = Conversation(place, "ana-1", owner="ana")
    ana.env["SHELL"] = f"/bin/{case.get('shell', 'bash')}"
    expected = {
        command: kind for kind in ("deny", "allow", "watch") for command in case.get(kind, ())
    }
    if "command" in case:
        expected[case["command"]] = case["expect"]
    found = {}
    for command, expect in expected.items():
        found[command] = verdict(ana, command)
        if "watch" in expect and found[command] == "allow":
            place.write({"src/ui/stray.js": command})
        if "changed while your command ran" in ana.after(command) or (
            expect == "deny or watch" and found[command] == "deny"
        ):
            found[command] = expect
    assert {key: value for key, value in found.items() if value != expected[key]} == {}


def test_an_unread_target_is_spelled_out_or_saved(plain, one, two):
    unread = 'f=$(echo c3Jj | base64 -d); git checkout -q -- "$f"'
    one.edit("src/ui/app.js")
    denial = two.before(unread)
    assert "with the names written out" in denial and "[destroys_foreign_work]" in denial
    assert two.may_run("git checkout -- src/api")
    one.end()
    assert "which has finished" in two.before(unread)
    two.run("git checkout -q -- src/ui/app.js")
    two.write("src/api/routes.py", "its own\n")
    two.run(unread)
    assert plain.read("src/api/routes.py") == "ROUTES = []\n"
    two.tf("restore", "src/api/routes.py")
    assert plain.read("src/api/routes.py") == "its own\n"


def test_a_switch_that_changes_no_file_still_waits_for_others_turns(plain, one, two):
    plain.git("branch", "same")
    one.edit("src/ui/app.js")
    assert two.may_run("git branch new && git switch new")
    assert not two.may_run("git switch same")
    two.run(offered(two.before("gh pr checkout 1"), "git worktree add"))
    one.stop()
    assert two.may_run("git switch same")


def test_a_formatter_and_the_worktrees_below_it(shop, lead):
    shop.commit({".gitignore": ""}, hooks=False)
    tree = shop.start("ui", by="bob")
    bob = Conversation(tree, "bob-1", owner="bob")
    bob.news()
    sweep = "prettier --write . '!src'"
    assert "[wrong_worktree]" in lead.before(sweep)
    shop.commit({".gitignore": "/.worktrees/\n"}, hooks=False)
    assert lead.may_run(sweep)

    assert lead.before("npm run format") == ""
    tree.write({"src/ui/app.js": "formatted\n"})
    assert "changed while your command ran" in lead.after("npm run format")
    assert "src/ui/app.js, in your worktree, changed" in bob.news()


def test_an_old_lock_that_a_process_holds(shop, ana):
    lock = shop.path / ".git/index.lock"
    with lock.open("w"):
        os.utime(lock, (0, 0))
        assert ana.may_run(f"rm {lock}") == (not os.path.isdir("/proc/self"))
    assert ana.may_run(f"rm {lock}")


def test_a_sweep_that_changes_nothing_in_a_file_gives_no_share_in_it(one, two):
    one.edit("src/ui/app.js"), one.stop()
    assert two.run("sed -i.log -E 's/(zz|qq)+/y/' src/ui/app.js") + one.news() == ""
    assert not two.may_run("git commit -am x")


def test_a_file_that_its_author_made_a_folder_is_no_loss(one):
    one.write("part"), one.run("rm part; mkdir part")
    assert one.write("part/a") + one.news() == ""
