"""Ordinary commits, in each of the ways that git can make one."""

import os

import pytest
from gating import (
    API,
    API_DONE,
    FOREIGN,
    OWN,
    PROJECT,
    SHARED,
    UI,
    UI_DONE,
    advance_main,
    branch,
    land,
    printed,
    refused,
    stage,
    unguarded,
)
from support import Repo, task_toml

import taskfence


def last_commit(repo):
    return repo.git("show", "-z", "--name-only", "--format=").out.split("\0")[:-1]


def overrides(repo):
    return [event for event in repo.json("log")["events"] if event["action"] == "override"]


def test_a_refusal_changes_nothing_and_its_commands_run(shop):
    own = "src/api/it's [a] *.py"
    stage(shop, {own: "own", FOREIGN: "staged"})
    shop.write({FOREIGN: "unstaged"})
    head, index = shop.rev(), shop.git("ls-files", "-s").out

    refusal = shop.git("commit", "-m", "Work", by="ana", cwd="src/api", code=1)

    assert f"refused to commit {FOREIGN}" in refusal.err
    assert "task ui (owner bob), which claims src/ui" in refusal.err
    assert (shop.rev(), shop.git("ls-files", "-s").out) == (head, index)
    assert shop.read(FOREIGN) == "unstaged"
    assert shop.json("log")["events"][-1]["paths"] == [FOREIGN]
    shop.sh(printed(refusal, "your own paths alone"), by="ana", cwd="src/api")
    assert last_commit(shop) == [own]
    shop.sh(printed(refusal, "To ask bob"), by="ana", cwd="src/api")


def test_every_kind_of_write_is_seen(shop):
    gitlink = ("update-index", "--add", "--cacheinfo")
    first = shop.rev("HEAD~")
    shop.git(*gitlink, f"160000,{shop.rev()},src/ui/vendor")
    modules = '[submodule "v"]\npath = src/ui/vendor\nurl = ./v\nignore = all\n'
    land(shop, {".gitmodules": modules, "src/ui/gone": "1", "src/ui/moved": "2"})
    shop.git("rm", "-q", "src/ui/gone")
    shop.git("mv", "src/ui/moved", "src/api/moved")
    shop.git("mv", OWN, "src/ui/routes.py")
    shop.git("update-index", "--chmod=+x", FOREIGN)
    shop.git(*gitlink, f"160000,{first},src/ui/vendor")
    odd = ["café.js", "line\nbreak", os.fsdecode(b"\xff")]
    stage(shop, {f"src/ui/{name}": "x" for name in odd} | {"src/ui2/near": "x", SHARED: "x"})
    shop.write({"src/ui/intended": "x"})
    shop.git("add", "-N", "src/ui/intended")

    names = ["gone", "moved", "routes.py", "app.js", "vendor", *odd]
    expected = {f"src/ui/{name}": "owned_by_other" for name in names}
    assert refused(shop, by="ana") == expected | {SHARED: "shared_artifact"}
    shop.git("commit", "-m", "Work", by="ana", code=1)


@pytest.mark.parametrize("linked", [False, True])
def test_each_form_of_commit_is_judged_on_what_it_commits(shop, tmp_path, linked):
    if linked:
        shop.git("worktree", "add", "-qb", "work", tmp_path / "a tree")
        shop = Repo(tmp_path / "a tree")
    shop.write({OWN: "own", FOREIGN: "foreign"})
    for form in (["-a"], [FOREIGN], ["-a", "--no-verify"], ["-n", FOREIGN], ["-a", "--amend"]):
        assert FOREIGN in shop.git("commit", "-m", "Work", *form, by="ana", code=1).err
    assert shop.git("diff", "--cached", "--name-only").out == ""
    shop.git("add", FOREIGN)
    shop.git("commit", "-qm", "Work", OWN, by="ana")
    assert last_commit(shop) == [OWN]


def test_a_commit_made_from_outside_with_git_dir_is_judged(shop, tmp_path):
    elsewhere = Repo.create(tmp_path / "elsewhere", files=None)
    stage(shop, {FOREIGN: "foreign"})
    command = (f"--git-dir={shop.path}/.git", "commit", "-m", "Work")
    assert "owned_by_other" in elsewhere.git(*command, by="ana", code=1).err


def test_a_file_staged_after_pre_commit_is_still_judged(shop):
    hook = shop.path / ".git/hooks/pre-commit"
    hook.write_text(f"#!/bin/sh\ntaskfence hook pre-commit && git add {FOREIGN}\n")
    hook.chmod(0o755)
    shop.write({FOREIGN: "foreign"})
    assert FOREIGN in shop.commit({OWN: "own"}, by="ana", code=1).err


def test_an_override_forces_one_commit_and_is_logged_once(shop):
    forced = {"TASKFENCE_OVERRIDE": "hotfix"}
    stage(shop, {FOREIGN: "foreign"})
    commit = ("commit", "-m", "Work")
    shop.git(*commit, by="ana", env={"TASKFENCE_OVERRIDE": " "}, code=1)
    agent = shop.git(*commit, by="ana", env=forced | {"CLAUDECODE": "1"}, code=1)
    assert "an agent cannot use it" in agent.err

    shop.git(*commit, by="ana", env=forced)

    [event] = overrides(shop)
    assert (event["actor"], event["why"], event["paths"]) == ("ana", "hotfix", [FOREIGN])
    shop.commit({FOREIGN: "again"}, by="ana", code=1)


def test_an_override_is_logged_once_beside_the_pre_commit_framework(shop):
    land(shop, {".pre-commit-config.yaml": "repos: []\n"})
    shop.run("pre-commit", "install")
    shop.commit({FOREIGN: "foreign"}, by="ana", env={"TASKFENCE_OVERRIDE": "hotfix"})
    assert len(overrides(shop)) == 1


def test_a_forced_merge_is_logged_once(shop):
    branch(shop, "task/ui", {FOREIGN: "bob's"})
    branch(shop, "task/api", {OWN: "ana's"})
    shop.git("merge", "task/ui", by="ana", env={"TASKFENCE_OVERRIDE": "pairing"})
    assert len(overrides(shop)) == 1


def test_editing_ones_own_copy_of_the_contracts_gains_nothing(shop):
    branch(shop, "task/api", {UI: None})
    shop.write({API: task_toml("api", owner="ana", exclusive_paths=["src"]), PROJECT: None})
    assert "owned_by_other" in shop.commit({FOREIGN: "foreign"}, by="ana", code=1).err
    shop.git("add", "-A")
    assert refused(shop, by="ana") == {
        FOREIGN: "owned_by_other",
        API: "policy_file",
        PROJECT: "policy_file",
    }


def test_the_integrator_and_strangers_own_no_claimed_path(shop):
    stage(shop, {OWN: "x", SHARED: "x", "docs/guide.md": "x"})
    assert refused(shop) == {OWN: "owned_by_other"}
    shop.git("config", "--unset", "taskfence.owner")
    assert refused(shop) == {OWN: "owned_by_other", SHARED: "shared_artifact"}
    shop.git("reset", "-q")
    shop.set_contracts({"unowned": "deny", "people": {"ana": "Test@example.org"}})
    stage(shop, {OWN: "x", "docs/guide.md": "x"})
    assert refused(shop) == {"docs/guide.md": "outside_claim"}


def test_a_branch_may_move_its_own_contract_to_done_and_no_more(shop):
    shop.git("switch", "-qc", "task/api")
    text = shop.read(API)
    stage(shop, {API: None})
    assert refused(shop, by="ana") == {API: "policy_file"}
    stage(shop, {API_DONE: text + "# edited\n"})
    assert set(refused(shop, by="ana")) == {API, API_DONE}
    stage(shop, {API_DONE: text})
    assert set(refused(shop, by="bob")) == {API, API_DONE}
    shop.git("commit", "-qm", "Done", by="ana")
    assert refused(shop, "--range", "main...HEAD") == {}
    assert shop.task("api")["state"] == "claimed"

    stage(shop, {UI_DONE: shop.read(UI), UI: None})
    assert set(refused(shop, by="ana")) == {UI, UI_DONE}
    shop.git("reset", "-q", "--hard")
    shop.git("switch", "-q", "main")
    shop.git("merge", "--no-ff", "task/api")
    assert shop.task("api")["state"] == "integrated"
    assert refused(shop, OWN, by="bob") == {}


def test_a_foreign_path_may_be_put_back_but_trunks_work_may_not_be_undone(shop):
    branch(shop, "task/api", {FOREIGN: "slipped through", OWN: "own"})
    advance_main(shop, {FOREIGN: "bob's"})
    for version in ("main", "main~"):
        shop.git("restore", f"--source={version}", "--staged", FOREIGN)
        assert refused(shop, by="ana") == {}
    shop.git("reset", "--soft", "main")
    assert FOREIGN in shop.git("commit", "-m", "Squashed", by="ana", code=1).err


def test_cherry_pick_revert_and_am_are_judged_and_can_go_on_with_own_paths(shop):
    branch(shop, "mixed", {OWN: "own", FOREIGN: "foreign"})
    patch = shop.git("format-patch", "-1", "--stdout").out
    for operation, stdin in ((("cherry-pick", "mixed"), ""), (("am",), patch)):
        shop.git("switch", "-q", "--discard-changes", "-C", "task/api", "main")
        refusal = shop.git(*operation, stdin=stdin, by="ana", code=None)
        assert shop.rev() == shop.rev("main")
        shop.sh(printed(refusal, "your own paths alone"), by="ana")
        assert last_commit(shop) == [OWN]
        assert shop.read(FOREIGN) == "foreign"

    shop.git("switch", "-q", "--discard-changes", "main")
    unguarded(shop, "merge", "mixed")
    refusal = shop.git("revert", "--no-edit", "HEAD", by="ana", code=None)
    assert shop.rev() == shop.rev("mixed")
    shop.sh(printed(refusal, "your own paths alone"), by="ana")
    assert last_commit(shop) == [OWN]


@pytest.mark.parametrize("object_format", ["sha1", "sha256"])
def test_the_first_commit_is_judged_under_the_working_trees_contracts(tmp_path, object_format):
    repo = Repo.create(tmp_path / "new", f"--object-format={object_format}", files=None)
    repo.tf("init", "--integrator", "lead")
    repo.write({API: task_toml("api", owner="ana"), OWN: "ana's"})
    repo.git("add", "-A")
    assert refused(repo) == {OWN: "owned_by_other"}
    repo.sh(printed(repo.git("commit", "-m", "First", code=1), "your own paths alone"))
    assert last_commit(repo) == [".gitignore", PROJECT, API]

    repo.git("switch", "-qc", "task/api")
    repo.git("commit", "-qm", "Work", by="ana")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "task/api")
    assert repo.read(OWN) == "ana's"


def test_an_allowed_commit_loads_nothing_heavy(shop):
    branch(shop, "task/api", {OWN: "own"})
    advance_main(shop, {FOREIGN: "bob's"})
    shop.git("merge", "--no-commit", "main")
    script = (
        "import sys; sys.path.append(sys.argv[1]); from taskfence.launch import run_hook;"
        "print(run_hook('pre-commit'), run_hook('pre-push'), *sys.modules)"
    )
    packages = os.path.dirname(os.path.dirname(taskfence.__file__))
    shop.tf("status", by="ana")
    trunk_push = f"refs/heads/main {shop.rev('main')} refs/heads/main {shop.rev('main~')}\n"
    words = shop.run(
        "python", "-IS", "-c", script, packages, by="ana", stdin=trunk_push
    ).out.split()
    assert words[:2] == ["0", "0"]
    assert {"re", "typing", "json", "dataclasses", "enum"}.isdisjoint(words)
