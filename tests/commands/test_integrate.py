import os
import shutil

import pytest
from delivering import (
    CART,
    LEDGER,
    VIEW,
    commit,
    delivered,
    diff,
    entry_patch,
    everything,
    integrate,
    on_branch,
    refused_integration,
    request_patch,
    run_hints,
    verdict,
)
from racing import at_once
from support import Repo, claim_flags


def test_two_deliveries_go_in_validated_and_their_claims_end(shop):
    shop.set_contracts({"validate": ["test -f src/api/cart.py -a -f src/ui/view.js"]})
    tips = [delivered(shop).rev(), delivered(shop, "ui", "bob", VIEW).rev()]
    shop.write({"README.md": "staged\n", "docs/guide.md": "edited\n", "notes.txt": "new\n"})
    shop.git("add", "README.md")
    dirty = shop.git("status", "--porcelain").out
    assert shop.json("integrate", "api", by="ana", code=1)["reasons"] == ["integrator_required"]

    answer = integrate(shop, "api", "ui", "api")

    assert answer["status"] == "integrated_snapshot_ready"
    assert answer["commit"] == answer["evidence"]["commit"] == shop.rev("main")
    assert [shop.rev("main^^2"), shop.rev("main^2")] == tips
    assert shop.git("ls-files", ".taskfence/[dt]*").out.split() == [
        ".taskfence/done/api.toml",
        ".taskfence/done/ui.toml",
    ]
    assert shop.git("status", "--porcelain").out == dirty
    assert shop.json("check", "src/api/cart.py", by="cy")["status"] == "allowed"
    for task in ("api", "ui"):
        events = shop.json("log", "--task", task)["events"]
        assert [each["tasks"] for each in events if each["action"] == "integrate"] == [
            ["api", "ui"]
        ]
    before = everything(shop)
    assert "Integrated already" in shop.tf("integrate", "api", by="lead").out
    assert everything(shop) == before


def test_a_delivery_that_moved_or_is_now_out_of_bounds_needs_rework(project):
    tree = delivered(project)
    commit(tree, {"docs/guide.md": "more\n"})
    assert verdict(refused_integration(project, "api")) == ("needs_rework", "moved_since_delivery")

    tree.tf("deliver", "api", by="ana")
    assert verdict(refused_integration(project, "api", "ui")) == ("needs_rework", "not_delivered")

    project.tf("claim", "docs", *claim_flags("docs"), by="cy")
    assert verdict(refused_integration(project, "api")) == ("needs_rework", "owned_by_other")


def test_a_conflict_names_its_paths_and_the_way_through(project):
    delivered(project, files={"README.md": "ana's\n"})
    tree = delivered(project, "ui", "bob", {"README.md": "bob's\n"})

    answer = refused_integration(project, "api", "ui")

    assert verdict(answer) == ("state_conflict", "merge_conflict")
    assert (answer["task"], answer["paths"]) == ("ui", ["README.md"])
    first, merge, again = answer["hints"]
    run_hints(project, [first], by="lead")
    assert project.json("brief", by="bob")["hints"][-2]["argv"] == merge["argv"]
    run_hints(project, [merge], by="bob", code=1)
    commit(tree, {"README.md": "both\n"})
    run_hints(project, [again], by="bob")
    integrate(project, "ui")
    assert project.read("README.md") == "both\n"


def test_a_rename_on_trunk_does_not_carry_an_edit_into_anothers_paths(project):
    delivered(project, files={"docs/guide.md": "# Guide\nby ana\n"})
    commit(project, {"docs/guide.md": None, "src/ui/guide.md": "# Guide\n"})

    answer = refused_integration(project, "api")

    assert (answer["status"], answer["paths"]) == ("state_conflict", ["src/ui/guide.md"])


def test_failed_validation_changes_nothing(project):
    project.set_contracts({"validate": ["echo broken cart; test ! -f src/api/cart.py"]})
    delivered(project)

    answer = refused_integration(project, "api")

    assert answer["status"] == "repository_validation_required"
    assert "| broken cart" in answer["message"]


def test_the_owners_of_work_that_is_sent_back_are_told_until_it_is_settled(project):
    project.set_contracts({"validate": ["seq 100; test -f mended"]})
    delivered(project)
    delivered(project, "ui", "bob", VIEW)

    for _ in range(2):
        answer = refused_integration(project, "api", "ui")

    events = [each for each in project.json("log")["events"] if each["action"] == "send_back"]
    assert [(each["task"], each["reason"]) for each in events] == [
        (task, "repository_validation_failed") for task in ("api", "ui")
    ]
    assert answer["message"].startswith(events[0]["text"])
    brief = project.json("brief", by="ana")
    assert "lead sent back your delivery of api: validation failed" in brief["text"]
    assert "  | 100\n" in brief["text"] and brief["next"] == "taskfence deliver api"
    assert project.task("api")["state"] == "delivered"
    assert "api (ana), ui (bob)" in project.tf("brief", by="lead").out

    run_hints(project, brief["hints"][-1:], by="ana")
    assert "sent back" not in project.tf("brief", by="ana").out
    assert project.json("brief", by="lead")["next"] == "taskfence integrate api"
    commit(project, {"mended": ""})
    integrate(project, "api", "ui")
    assert "sent_back" not in project.git("grep", "-h", "", LEDGER).out


def test_no_checks_output_reaches_the_ledger(project, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter2")
    check = "echo $PASSWORD; test -f src/api/{}"
    terms = {"owner": "ana", "acceptance": [check.format("cart.py")]}
    project.set_contracts({"validate": [check.format("ok")]}, api=terms)
    tree = project.start("api", "ana")

    blocked = tree.json("deliver", "api", by="ana", code=1)
    commit(tree, CART)
    tree.tf("deliver", "api", by="ana")
    failed = project.json("validate", code=1)
    sent_back = refused_integration(project, "api")
    brief = project.tf("brief", by="ana").out
    commit(project, {"src/api/ok": ""})
    passed = integrate(project, "api")

    results = (blocked["package"], failed["evidence"], sent_back["evidence"], passed["evidence"])
    assert {each["checks"][0]["output"] for each in results} == {"hunter2"}
    assert "| hunter2" in sent_back["message"] and "| hunter2" in brief
    assert "hunter2" not in project.git("log", "-p", LEDGER).out


def test_a_patch_that_does_not_fit_is_sent_back_and_can_be_withdrawn(project):
    request_patch(delivered(project), "ana", diff("CHANGELOG.md", "not there\n", "new\n"))

    answer = refused_integration(project, "api", cwd="docs")

    assert verdict(answer) == ("state_conflict", "patch_conflict")
    brief = project.tf("brief", by="ana").out
    assert "CHANGELOG.md does not fit" in brief and "Request the patch afresh" in brief
    run_hints(project, answer["hints"], by="lead", cwd="docs")
    assert integrate(project, "api")["patches"] == []


def test_a_git_that_fails_while_patching_is_no_conflict(project, tmp_path):
    request_patch(delivered(project), "ana", entry_patch("- Cart"))
    commit(project, {"CHANGELOG.md": project.read("CHANGELOG.md") + "- More\n"})
    failing = f'#!/bin/sh\n[ "$3" != merge-file ] || exit 128\nexec {shutil.which("git")} "$@"\n'
    Repo(tmp_path).write({"failing/git": failing})
    (tmp_path / "failing/git").chmod(0o755)
    before = everything(project)

    env = {"PATH": f"{tmp_path}/failing{os.pathsep}{os.environ['PATH']}"}
    assert "git merge-file failed" in integrate(project, "api", code=2, env=env)["error"]
    assert everything(project) == before


def test_uncommitted_work_in_the_way_refuses(project):
    tree = project.start("api", "ana")
    tree.write({"src/api/run.log": "x\n"})
    tree.git("add", "-f", "src/api/run.log")
    commit(tree, {"src/api/routes.py": "new\n", "src/api/v2/a.py": "a\n", "src/api/v3": "b\n"})
    tree.tf("deliver", "api", by="ana")
    mine = ["src/api/routes.py", "src/api/run.log", "src/api/v2", "src/api/v3/mine"]
    project.write(dict.fromkeys(mine, "mine\n"))

    answer = refused_integration(project, "api")

    assert verdict(answer) == ("state_conflict", "checkout_collision")
    assert answer["paths"] == mine
    assert "src/api/routes.py" in run_hints(project, answer["hints"], by="lead").out
    assert "sent back" not in project.tf("brief", by="ana").out


def test_trunk_is_advanced_in_the_linked_worktree_that_has_it(project, tmp_path):
    on_branch(project, "feature", CART)
    project.git("worktree", "add", tmp_path / "trunk", "main")
    project.git("config", "branch.main.mergeOptions", "--squash")
    project.tf("deliver", "api", by="ana")

    answer = integrate(project, "api")

    holder = Repo(tmp_path / "trunk")
    assert holder.rev() == answer["commit"]
    assert holder.read("src/api/cart.py") == CART["src/api/cart.py"]
    assert holder.git("status", "--porcelain").out == ""


def test_a_vetoed_or_locked_branch_leaves_the_checkout_as_it_was(project, monkeypatch):
    monkeypatch.setattr("taskfence.git.lock_files._PATIENCE", 0)
    delivered(project)
    veto = "#!/bin/sh\n[ $1 != prepared ] || ! grep -q refs/heads/main\n"
    project.write({".git/hooks/reference-transaction": veto})
    (project.path / ".git/hooks/reference-transaction").chmod(0o755)
    before = everything(project)

    project.tf("integrate", "api", by="lead", code=2)
    assert everything(project) == before

    project.write({".git/hooks/reference-transaction": None, ".git/index.lock": ""})
    run_hints(project, project.json("integrate", "api", by="lead", code=2)["hints"], by="lead")
    assert integrate(project, "api")["commit"] == project.rev()


def test_trunk_moving_during_validation_loses_nothing(project):
    git = f"git -C {project.path}"
    meanwhile = f"touch {project.path}/late && {git} add late && {git} commit -m Late"
    project.set_contracts({"validate": [f"test -f late || {{ {meanwhile}; }}"]})
    delivered(project)

    answer = integrate(project, "api")

    assert answer["evidence"]["commit"] == project.rev("main")
    assert project.git("ls-files", "late", *CART).out.split() == ["late", *CART]


def test_two_integrations_at_once_lose_nothing(project):
    project.set_contracts({"validate": ["true"]})
    delivered(project)
    delivered(project, "ui", "bob", VIEW)

    results = at_once([(project, "lead", ["integrate", task]) for task in ("api", "ui")])

    assert [result.code for result in results] == [0, 0]
    assert project.git("ls-files", *CART, *VIEW).out.split() == [*CART, *VIEW]
    assert project.git("status", "--porcelain").out == ""
    assert {project.task(task)["state"] for task in ("api", "ui")} == {"integrated"}


def test_one_experiment_supersedes_its_rivals(project):
    rival = {"exclusive_paths": ["lab"], "experiment": "speed"}
    project.set_contracts(fast=rival | {"owner": "cy"}, small=rival | {"owner": "di"})
    delivered(project, "fast", "cy", {"lab/x": "fast\n"})
    loser = delivered(project, "small", "di", {"lab/x": "small\n"})
    answer = refused_integration(project, "fast", "small")
    assert answer["reasons"] == ["rival_experiments"]

    [choice] = answer["hints"]
    assert project.json(*choice["argv"][1:], by="lead")["superseded"] == ["small"]

    assert (project.task("small")["state"], loser.read("lab/x")) == ("superseded", "small\n")
    assert verdict(refused_integration(project, "small")) == ("needs_rework", "task_ended")


def test_reverted_work_is_never_merged_again_as_nothing(project):
    tree = delivered(project)
    integrate(project, "api")
    project.git("revert", "-m1", "HEAD")
    assert refused_integration(project, "api")["reasons"] == ["task_ended"]
    assert tree.json("deliver", "api", by="ana", code=1)["reasons"] == ["task_ended"]
    project.tf("release", "api", by="lead")
    tree.tf("claim", "api", by="ana")
    commit(tree, {"src/api/fix.py": "fix\n"})

    answer = tree.json("deliver", "api", by="ana", code=1)

    assert verdict(answer) == ("blocked", "work_reverted")
    run_hints(project, answer["hints"], by="ana", cwd="docs")
    integrate(project, "api")
    assert project.git("ls-files", *CART, "*fix.py").out.split() == [*CART, "src/api/fix.py"]


@pytest.mark.parametrize("ending", ["integrate", "close"])
def test_a_branch_merged_by_hand_can_be_ended(project, ending):
    delivered(project)
    project.git("merge", "--no-ff", "task/api")

    project.tf(ending, "api", by="lead")

    assert project.task("api")["state"] == "integrated"
    assert project.json("finish", "api", by="ana")["status"] == "removed"


def test_a_project_file_that_was_never_committed_is_enough(repo):
    repo.tf("init", "--integrator", "lead")
    repo.tf("claim", "api", *claim_flags("src/api"), by="ana")
    delivered(repo)

    integrate(repo, "api")

    assert repo.task("api")["state"] == "integrated"
    assert "Integrated already" in repo.tf("integrate", "api", by="lead").out
