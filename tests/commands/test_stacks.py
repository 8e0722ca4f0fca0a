"""Task ui is started on task api's branch."""

import pytest
from delivering import (
    CART,
    VIEW,
    clone,
    commit,
    integrate,
    refused_integration,
    run_hints,
    share,
    squash,
    squash_on_host,
    verdict,
    worked_on,
)
from support import Agent, Repo, claim_flags

LATER = {"src/api/cart.py": "CART = {}\n"}


def stacked(project, task="ui", on="api", by="bob", files=VIEW):
    tree = Repo(project.json("start", task, f"--from=task/{on}", by=by)["path"])
    commit(tree, files)
    return tree


def delivered_paths(tree, task="ui", by="bob"):
    return tree.json("deliver", task, by=by)["package"]["changed_paths"]


def test_a_stack_is_integrated_from_the_bottom_up(project):
    project.set_contracts(ui={"depends_on": ["api"]})
    project.tf("claim", "lab", *claim_flags("lab"), by="cy")
    api = worked_on(project)
    hints = project.json("start", "ui", by="bob", code=1)["hints"]
    assert hints[-1]["argv"] == ["taskfence", "start", "ui", "--from", "task/api"]
    ui = stacked(project)
    lab = stacked(project, "lab", "ui", "cy", {"lab/x": "x\n"})

    assert ui.read("src/api/cart.py") == CART["src/api/cart.py"]
    project.tf("claim", "ui", by="bob")
    project.tf("recover", "ui", by="bob")
    assert ui.json("brief", by="bob")["next"] == "taskfence deliver ui"
    assert (delivered_paths(ui), delivered_paths(lab, "lab", "cy")) == (list(VIEW), ["lab/x"])
    assert verdict(refused_integration(project, "ui")) == ("blocked", "missing_prerequisite")
    api.tf("deliver", "api", by="ana")
    assert integrate(project, "lab", "ui", "api")["tasks"] == ["api", "ui", "lab"]


@pytest.mark.parametrize("then", ["moves on", "is amended", "is merged in", "is squashed"])
def test_it_is_judged_on_its_own_commits_when_the_prerequisite(project, then):
    api, ui = worked_on(project, files=CART | {"src/api/draft.py": "draft\n"}), stacked(project)
    api.commit(LATER | {"src/api/draft.py": None}, *["--amend"] * (then == "is amended"))
    commit(project, {"README.md": "news\n"})
    ui.git("merge", "main")
    if then == "is merged in":
        ui.git("merge", "task/api")
    if then == "is squashed":
        squash(project, "task/api")
        project.tf("close", "api", by="ana")
        project.tf("finish", "api", by="ana")
        project.git("branch", "-D", "task/api")
        project.tf("claim", "next", *claim_flags("src/api"), by="cy")

    project.tf("check", "--range=main...task/ui")
    assert delivered_paths(ui) == list(VIEW)
    if then != "is squashed":
        api.tf("deliver", "api", by="ana")
    integrate(project, "api", "ui")

    assert project.read("src/api/cart.py") == LATER["src/api/cart.py"]
    assert project.read("src/ui/view.js") == VIEW["src/ui/view.js"]
    assert not (project.path / "src/api/draft.py").exists()


def test_the_guards_let_it_merge_the_prerequisite_and_no_more(shop):
    api, ui = worked_on(shop), stacked(shop)
    api.commit(LATER)
    assert "[owned_by_other]" in api.git("merge", "task/ui", code=1).err
    api.git("merge", "--abort")

    ui.sh("git merge --squash task/api && git commit -m Squash", code=1)
    ui.git("reset", "--hard")
    ui.sh("git merge --no-commit task/api && echo >> src/api/cart.py && git commit -am x", code=1)
    ui.git("reset", "--hard")
    _, feedback = Agent(ui, "bobs").sh("git merge task/api")

    assert (feedback, ui.read("src/api/cart.py")) == ("", LATER["src/api/cart.py"])
    assert delivered_paths(ui) == list(VIEW)


def test_its_worktree_goes_once_its_own_work_is_in(project):
    api, ui = worked_on(project, files=CART | {"src/api/draft.py": "draft\n"}), stacked(project)
    api.commit({"src/api/draft.py": None}, "--amend")
    squash(project, "task/api")
    kept = project.json("finish", "ui", by="bob", code=1)["kept"]
    assert [line.split()[0] for line in kept["unmerged_commits"]] == [ui.rev()[:7]]

    project.git("cherry-pick", "task/ui")

    assert project.json("finish", "ui", by="bob")["status"] == "removed"


@pytest.mark.parametrize("content", ["mine\n", None])
def test_its_own_change_to_the_prerequisites_file_is_refused(project, content):
    worked_on(project)
    ui = stacked(project, files=VIEW | {"src/api/cart.py": content})

    refusal = ui.json("deliver", "ui", by="bob", code=1)

    assert [each["path"] for each in refusal["violations"]] == list(CART)
    run_hints(ui, refusal["hints"], by="bob")
    assert ui.read("src/api/cart.py") == CART["src/api/cart.py"]
    assert delivered_paths(ui) == list(VIEW)


def test_its_work_is_not_lost_when_the_prerequisite_once_held_it(project):
    api, ui = worked_on(project), stacked(project)
    api.git("merge", "task/ui")
    api.git("reset", "--hard", "HEAD^")
    api.tf("deliver", "api", by="ana")
    ui.tf("deliver", "ui", by="bob")

    integrate(project, "api", "ui")

    assert project.read("src/ui/view.js") == VIEW["src/ui/view.js"]


@pytest.mark.parametrize("known_by", ["the ledger", "depends_on"])
def test_the_push_and_ci_gates_know_the_stack(shop, known_by):
    origin = share(shop)
    if known_by == "depends_on":
        shop.set_contracts({}, ui={"owner": "bob", "depends_on": ["api"]})
        shop.git("push", "-q", "--no-verify", "origin", "main")
    api, ui = worked_on(shop), stacked(shop)
    commit(api, LATER)
    api.git("push", "-q", "origin", "task/api", by="ana")
    ui.git("push", "-q", "origin", "task/ui", by="bob")

    ci = clone(origin, "ci")
    ci.tf("sync")
    ci.tf("check", "--range=origin/main...origin/task/ui")


def test_ci_without_a_ledger_passes_it_once_the_prerequisite_is_squashed_and_gone(project):
    routes = "src/api/routes.py"
    commit(project, {routes: "1\n2\n3\n4\n5\n"})
    origin = share(project)
    project.set_contracts({}, ui={"owner": "bob", "depends_on": ["api"]})
    api = worked_on(project, files={routes: "one\n2\n3\n4\n5\n"})
    stacked(project)
    commit(api, {routes: "one\n2\n3\n4\nfive\n"})
    project.git("push", "-q", "origin", "main", "task/api", "task/ui")
    squash_on_host(origin, "task/api")

    clone(origin, "ci").tf("check", "--range=origin/main...origin/task/ui")


def test_it_can_go_on_without_a_prerequisite_that_was_given_up(project):
    worked_on(project)
    stacked(project).tf("deliver", "ui", by="bob")
    project.tf("release", "api", by="ana")

    run_hints(project, refused_integration(project, "ui")["hints"], by="bob")
    integrate(project, "ui")

    assert not (project.path / "src/api/cart.py").exists()


def test_two_tasks_cannot_be_stacked_on_each_other(project):
    worked_on(project)
    stacked(project)
    assert "comes after api" in project.tf("start", "api", "--from=task/ui", by="ana", code=2).err
