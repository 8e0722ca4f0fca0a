"""`pre-push` in a clone, and `pre-receive` on a bare repository."""

import pytest
from gating import (
    FOREIGN,
    OWN,
    PEOPLE,
    SHARED,
    branch,
    clone,
    land,
    printed,
    publish,
    unguarded,
)
from support import claim_flags

LEDGER = "refs/taskfence/ledger"


@pytest.fixture
def server(shop):
    shop.set_contracts({"people": PEOPLE})
    shop.tf("check")
    return publish(shop)


@pytest.fixture
def guarded_server(shop, server):
    hook = server.path / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\nexec taskfence hook pre-receive\n")
    hook.chmod(0o755)
    shop.tf("uninstall")
    return server


def push(repo, *args, **options):
    return repo.git("push", "-q", "origin", *args, **options)


def test_a_task_branch_is_judged_as_that_task_whoever_pushes_it(shop, server):
    branch(shop, "task/api", {OWN: "own", FOREIGN: "foreign"})
    push(shop, "HEAD:elsewhere", by="bob", code=1)
    refusal = push(shop, "task/api", by="bob", code=1)
    assert f"refused to push task/api, which changes {FOREIGN}" in refusal.err
    assert server.git("branch", "--list", "task/*").out == ""
    shop.sh(printed(refusal, "To take this out"), by="ana")
    push(shop, "task/api", "HEAD:elsewhere", by="bob")


@pytest.mark.parametrize("in_worktree", [True, False])
def test_the_printed_undo_acts_on_the_pushed_branch_wherever_it_is(shop, server, in_worktree):
    branch(shop, "task/api", {FOREIGN: "foreign"})
    shop.git("switch", "-q", "main")
    if in_worktree:
        shop.git("worktree", "add", "-q", "../api", "task/api")
        shop.write({FOREIGN: "bob's, not yet committed"})
    refusal = shop.sh("cd src && git push origin task/api", by="ana", code=1)
    shop.sh("cd src\n" + printed(refusal, "To take this out"), by="ana")
    push(shop, "task/api", by="ana")
    assert shop.git("status", "--porcelain").out == (f" M {FOREIGN}\n" if in_worktree else "")


@pytest.mark.parametrize("staged", [True, False])
def test_the_printed_undo_keeps_what_is_uncommitted_in_those_paths(shop, server, staged):
    branch(shop, "task/api", {FOREIGN: "foreign"})
    shop.write({FOREIGN: "precious", OWN: "goes on"})
    if staged:
        shop.git("add", FOREIGN)
    refusal = push(shop, "task/api", by="ana", code=1)
    assert "git restore" not in refusal.text
    shop.sh(printed(refusal, "stash your edits"), by="ana")
    shop.sh(printed(push(shop, "task/api", by="ana", code=1), "To take this out"), by="ana")
    push(shop, "task/api", by="ana")
    assert shop.git("show", f"stash:{FOREIGN}").out == "precious"
    assert shop.git("status", "--porcelain").out == f" M {OWN}\n"


def test_trunk_tags_deletions_and_separate_histories_pass(shop, server):
    land(shop, {FOREIGN: "bob's", SHARED: "lead's"})
    shop.git("switch", "-q", "--orphan", "pages")
    land(shop, {SHARED: "a page"})
    branch(shop, "mixed", {FOREIGN: "x"})
    shop.git("tag", "v1")
    push(shop, "main", "main:copy", "pages", "v1", by="ana")
    push(shop, ":copy", by="ana")
    assert FOREIGN in push(shop, "mixed:main", by="ana", code=1).err
    push(shop, "mixed:main", by="lead")


def test_on_a_plain_branch_the_pusher_answers_for_what_the_push_adds(shop, server):
    branch(shop, "feature", {FOREIGN: "bob's"}, author="bob")
    push(shop, "feature", by="ana", code=1)
    push(shop, "feature", by="ana", env={"TASKFENCE_OVERRIDE": "pairing"})
    assert shop.json("log")["events"][-1]["door"] == "push"
    land(shop, {OWN: "ana's"}, author="ana")
    push(shop, "feature", by="ana")
    land(shop, {SHARED: "lead's"})
    push(shop, "feature:gathered", by="lead")


def test_a_branch_may_build_on_the_remote_trunk_while_the_local_one_has_diverged(shop, server):
    land(shop, {FOREIGN: "bob's"})
    unguarded(shop, "push", "-q")
    shop.git("reset", "-q", "--hard", "HEAD~")
    land(shop, {SHARED: "not pushed"})
    branch(shop, "task/api", {OWN: "own"}, start="origin/main")
    push(shop, "task/api", by="ana")


def test_a_history_that_is_only_cut_short_is_not_waved_through(shop, server):
    branch(shop, "task/api", {OWN: "own"})
    unguarded(shop, "push", "-q", "origin", "task/api")
    shallow = clone(server, "shallow", "--depth=1", "--no-single-branch", "-b", "task/api")
    shallow.tf("init")
    land(shallow, {FOREIGN: "foreign"})
    assert "git fetch --unshallow" in push(shallow, "task/api", code=1).err


@pytest.mark.parametrize("door", ["server", "guarded_server"])
def test_the_ledger_is_neither_deleted_nor_rewound(shop, door, request):
    server = request.getfixturevalue(door)
    for task in ("one", "two"):
        shop.tf("claim", task, *claim_flags(task), by="ana")
    push(shop, f"{LEDGER}~:{LEDGER}")
    push(shop, LEDGER)
    for refspec in (f":{LEDGER}", f"+{LEDGER}~:{LEDGER}"):
        assert "everyone's claims" in push(shop, refspec, code=1).err
    assert server.rev(LEDGER) == shop.rev(LEDGER)


def test_the_server_judges_by_task_or_else_by_author(shop, guarded_server):
    branch(shop, "task/api", {FOREIGN: "x"}, author="bob")
    assert "owned_by_other" in push(shop, "--no-verify", "task/api", code=1).err
    push(shop, "task/api:feature")
    land(shop, {OWN: "x"}, author="eve")
    assert "eve@example.org" in push(shop, "task/api:feature", code=1).err
    assert guarded_server.rev("feature") == shop.rev("HEAD~")


def test_the_server_takes_a_branch_together_with_the_trunk_that_it_builds_on(shop, guarded_server):
    shop.set_contracts(cli={"owner": "cy"})
    branch(shop, "task/cli", {"src/cli/main.py": "x"})
    push(shop, "--all")
    assert guarded_server.rev("task/cli") == shop.rev()


def test_input_that_is_not_gits_is_exit_2(shop):
    assert "not git's" in shop.run("taskfence", "hook", "pre-push", stdin="what\n", code=2).err
