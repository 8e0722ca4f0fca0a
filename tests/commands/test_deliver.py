import pytest
from delivering import (
    CART,
    LEDGER,
    VIEW,
    commit,
    delivered,
    follow,
    integrate,
    on_branch,
    refused_integration,
    run_hints,
    squash,
    verdict,
    worked_on,
)
from support import Repo, claim_flags


def test_package_describes_the_committed_tip(project):
    checks = ["test -f src/api/cart.py && test -f prepared", "manual: it reads well"]
    project.set_contracts({"setup": ["touch prepared"]}, api={"owner": "ana", "acceptance": checks})
    tree = worked_on(project)

    done = tree.tf("deliver", "api", "--next=ui", "--note=typed", "--tool=git", "--json", by="ana")

    package = done.json["package"]
    assert f"running: {checks[0]}" in done.err
    assert (package["base"], package["tip"]) == (project.rev(), tree.rev())
    assert package["changed_paths"] == ["src/api/cart.py"]
    assert [check["result"] for check in package["checks"]] == ["passed", "not_run"]
    assert (package["note"], package["tool"], package["next"]) == ("typed", "git", "ui")
    assert done.json["status"] == project.task("api")["state"] == "delivered"
    assert "scratch" not in project.git("worktree", "list").out


def test_uncommitted_edits_cannot_make_acceptance_pass(project):
    project.set_contracts(api={"owner": "ana", "acceptance": ["seq 500; test -f src/api/ok"]})
    tree = worked_on(project)
    tree.write({"src/api/ok": ""})

    answer = tree.json("deliver", "api", by="ana", code=1)

    assert verdict(answer) == ("blocked", "acceptance_failed")
    assert "| 500" in answer["message"] and "| 100" not in answer["message"]
    assert "not part of it: src/api/ok" in answer["message"]
    assert verdict(refused_integration(project, "api")) == ("needs_rework", "not_delivered")
    commit(tree, {"src/api/ok": ""})
    run_hints(tree, answer["hints"], by="ana")
    assert project.task("api")["state"] == "delivered"


def test_a_check_that_hangs_is_stopped_and_a_draft_runs_none(project):
    acceptance = ["sleep 600", "true"]
    project.set_contracts({"check_timeout": "0.1s"}, api={"owner": "ana", "acceptance": acceptance})

    blocked = project.json("deliver", "api", by="ana", code=1)["package"]
    draft = project.json("deliver", "api", "--draft", by="ana")["package"]

    assert [check["result"] for check in blocked["checks"]] == ["timed_out", "not_run"]
    assert [check["result"] for check in draft["checks"]] == ["not_run", "not_run"]
    assert (draft["status"], project.task("api")["state"]) == ("draft", "claimed")


def test_what_slipped_past_the_hooks_is_caught_and_can_be_taken_out(project):
    stray = {"src/ui/app.js": None, "CHANGELOG.md": "mine\n", ".taskfence/tasks/ui.toml": None}
    tree = worked_on(project, files=CART | stray)

    answer = tree.json("deliver", "api", by="ana", code=1)

    assert answer["status"] == "blocked"
    assert set(answer["reasons"]) == {"owned_by_other", "shared_artifact", "policy_file"}
    run_hints(tree, answer["hints"], by="ana")
    assert tree.json("deliver", "api", by="ana")["package"]["changed_paths"] == list(CART)


def test_merging_trunk_is_fair_but_dropping_its_news_is_not(project):
    tree = worked_on(project)
    commit(project, VIEW)
    tree.git("merge", "main")
    assert tree.json("deliver", "api", by="ana")["package"]["changed_paths"] == list(CART)

    commit(project, {"src/ui/more.js": "more\n"})
    tree.git("merge", "-s", "ours", "main")

    [violation] = tree.json("deliver", "api", by="ana", code=1)["violations"]
    assert violation["path"] == "src/ui/more.js"


def test_only_the_holder_delivers_and_only_to_a_known_next_task(project):
    project.set_contracts(docs={})

    assert project.json("deliver", "api", by="bob", code=1)["reasons"] == ["owned_by_other"]
    assert project.json("deliver", "docs", by="bob", code=1)["reasons"] == ["task_not_claimed"]
    assert "Did you mean docs" in project.tf("deliver", "api", "--next=doc", by="ana", code=2).err


def test_work_done_directly_on_the_integration_branch(project):
    commit(project, CART)
    commit(project, VIEW)
    project.write({"src/api/half.py": "half\n", "src/ui/app.js": "bob is typing\n"})

    done = project.tf("deliver", "api", by="ana")
    assert "1 changed path." in done.out and "not part of it: src/api/half.py\n" in done.out

    commit(project, {"src/api/half.py": "whole\n"})
    answer = refused_integration(project, "api")
    assert verdict(answer) == ("needs_rework", "moved_since_delivery")
    run_hints(project, answer["hints"], by="ana")
    commit(project, {"src/ui/view.js": "bob goes on\n"})
    integrate(project, "api")
    assert project.task("api")["state"] == "integrated"
    assert project.git("status", "--porcelain").out == " M src/ui/app.js\n"


def test_an_adopted_worktree_delivers_whichever_branch_it_is_on(project, tmp_path):
    project.git("worktree", "add", "-b", "agent/first", tmp_path / "elsewhere")
    tree = Repo(tmp_path / "elsewhere")
    tree.tf("claim", "notes", *claim_flags("docs"), by="cy")
    tree.git("switch", "--detach")
    commit(tree, {"docs/notes.md": "notes\n"})

    run_hints(tree, tree.json("deliver", "notes", by="cy", code=2)["hints"], by="cy")
    project.tf("deliver", "notes", by="cy")
    integrate(project, "notes")

    assert project.read("docs/notes.md") == "notes\n"
    assert 'owner = "cy"' in project.read(".taskfence/done/notes.toml")
    assert project.json("finish", "notes", by="cy")["status"] == "removed"


def test_a_worktree_that_was_adopted_detached_gets_the_tasks_branch(project, tmp_path):
    project.git("worktree", "add", "--detach", tmp_path / "elsewhere")
    tree = Repo(tmp_path / "elsewhere")
    tree.tf("claim", "api", by="ana")
    tip = commit(tree, CART)

    assert tree.json("deliver", "api")["package"]["tip"] == tip == project.rev("task/api")
    assert tree.git("branch", "--show-current").out == "task/api\n"


def test_a_feature_branch_of_the_main_checkout_is_the_tasks_branch(project):
    tip = on_branch(project, "feature/cart", CART)
    project.tf("deliver", "api", by="ana")

    integrate(project, "api")

    assert project.rev("main^2") == project.rev("HEAD") == tip
    assert project.git("status", "--porcelain").out == ""


def test_a_commit_dropped_after_it_was_pushed_is_not_delivered(project):
    tree = delivered(project)
    kept = tree.rev()
    project.git("update-ref", "refs/remotes/origin/task/api", commit(tree, {"src/api/bad": "x"}))
    tree.git("reset", "--hard", kept)

    assert tree.json("deliver", "api", by="ana")["package"]["tip"] == kept


@pytest.mark.parametrize("has_worktree", [True, False])
def test_work_that_is_all_uncommitted_is_no_delivery(project, has_worktree):
    project.tf("claim", "api", by="ana")
    tree = project.start("api", "ana") if has_worktree else project
    tree.write(CART)
    before = project.rev(LEDGER)

    done = tree.tf("deliver", "api", "--json", by="ana", code=1)

    assert verdict(done.json) == ("blocked", "nothing_committed")
    assert done.json["paths"] == list(CART) and "running" not in done.err
    assert project.rev(LEDGER) == before
    tree.tf("deliver", "api", "--draft", by="ana")
    commit(tree, CART)
    run_hints(tree, done.json["hints"], by="ana")


@pytest.mark.parametrize("is_squashed", [False, True])
def test_commits_after_the_integration_are_led_to_a_new_task(project, is_squashed):
    tree = delivered(project)
    if is_squashed:
        squash(project, "task/api")
        project.tf("close", "api", by="ana")
    else:
        integrate(project, "api")
    tree.tf("deliver", "api", by="ana")
    late = commit(tree, {"src/api/fix.py": "fix\n"})

    answer = tree.json("deliver", "api", by="ana", code=1)

    assert verdict(answer) == ("blocked", "commits_after_integration")
    assert answer["commits"] == [f"{late[:7]} Work"]
    for words in (["integrate"], ["integrate", "--to=review"], ["close"]):
        assert project.json(*words, "api", by="lead", code=1)["commits"] == answer["commits"]
    follow(tree, answer["message"], by="ana")
    integrate(project, "api-2")
    assert project.read("src/api/fix.py") == "fix\n"
    tree.tf("deliver", "api", by="ana")


def test_a_person_is_led_to_a_new_task_for_the_same_owner(project):
    tree = delivered(project)
    integrate(project, "api")
    tree.git("merge", "--no-ff", "-m", "Merge", "main")
    late = commit(tree, {"src/api/fix.py": "fix\n"})
    project.git("config", "taskfence.owner", "lead")

    answer = tree.json("deliver", "api", code=1)

    assert answer["commits"] == [f"{late[:7]} Work"]
    run_hints(tree, answer["hints"], by="")
    assert project.task("api-2")["owner"] == "ana"
