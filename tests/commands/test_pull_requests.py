import pytest
from delivering import (
    CART,
    clone,
    commit,
    delivered,
    entry_patch,
    integrate,
    request_patch,
    run_hints,
    share,
    squash,
    verdict,
    worked_on,
)
from support import claim_flags


@pytest.fixture
def project(project):
    settings = {"objective": "Ship", "forbidden": ["publish"], "validate": ["true"]}
    project.set_contracts(settings, docs={"depends_on": ["api"], "objective": "Document it"})
    return project


def move_contract(tree):
    contract = tree.read(".taskfence/tasks/api.toml")
    commit(tree, {".taskfence/tasks/api.toml": None, ".taskfence/done/api.toml": contract})


@pytest.mark.parametrize("ending", ["close", "own move"])
def test_a_squashed_pull_request_ends_as_an_integration_does(project, ending):
    tree = delivered(project, flags=["--next=docs"])
    commit(tree, {"src/api/cart.py": "after review\n", "src/api/draft.py": "draft\n"})
    if ending == "own move":
        move_contract(tree)
    answer = project.json("close", "api", by="ana", code=1)
    assert verdict(answer) == ("needs_rework", "work_not_merged")
    project.tf("claim", "docs", by="cy", code=1)

    squash(project, "task/api")
    commit(project, {"src/api/draft.py": None})
    if ending == "close":
        project.tf("close", "api", by="bob", code=1)
        assert project.json("close", "api", by="ana")["status"] == "integrated"

    assert project.task("api")["state"] == "integrated"
    assert project.json("finish", "api", by="ana")["status"] == "removed"
    project.tf("tool", "probe", "git")
    project.tf("validate")
    ready = project.json("resume", "api", "--tool=git", by="cy")
    assert all((project.path / path).exists() for path in ready["read"])
    run_hints(project, ready["hints"], by="cy")


@pytest.mark.parametrize("ending", ["close", "own move"])
def test_requested_patches_outlive_the_pull_request_and_go_in_once(project, ending):
    tree = worked_on(project)
    request_patch(tree, "ana", entry_patch("- Cart"))
    if ending == "own move":
        move_contract(tree)
    squash(project, "task/api")

    if ending == "close":
        run_hints(project, project.json("close", "api", by="ana")["hints"], by="lead")
    integrate(project, "api")
    integrate(project, "api")

    assert project.read("CHANGELOG.md").count("- Cart") == 1
    assert project.json("status")["requests"] == []
    assert (project.path / ".taskfence/done/api.toml").exists()


def test_work_that_a_proposal_joined_by_rule_counts_as_merged(project):
    project.set_contracts({"merge": {"CHANGELOG.md": "union"}})
    delivered(project, files=CART | {"CHANGELOG.md": "- Cart\n"})
    commit(project, {"CHANGELOG.md": "- News\n"})
    integrate(project, "api", "--to=integrate/api")
    project.tf("finish", "api", by="ana", code=1)

    squash(project, "integrate/api")

    assert project.json("finish", "api", by="ana")["status"] == "removed"


def test_close_says_to_fetch_a_pull_request_that_was_merged_elsewhere(project):
    origin = share(project)
    project.set_contracts({})  # The ledger stays local, as where only pull requests are shared.
    project.git("push", "-q", "origin", "main")
    worked_on(project).git("push", "-q", "origin", "task/api")
    host = clone(origin, "host")
    squash(host, "origin/task/api")
    host.git("push", "-q", "origin", "main")

    refusal = project.json("close", "api", by="ana", code=1)
    run_hints(project, refusal["hints"], by="ana")

    assert project.task("api")["state"] == "integrated"


def test_a_reverted_squash_is_not_merged(project):
    worked_on(project)
    squash(project, "task/api")
    project.git("revert", "HEAD")

    assert project.json("close", "api", by="ana", code=1)["reasons"] == ["work_not_merged"]
    assert project.json("finish", "api", by="ana", code=1)["status"] == "kept"


def test_a_task_that_did_nothing_cannot_be_closed(project):
    tree = project.start("api", "ana")
    commit(project, {"README.md": "news\n"})
    tree.git("merge", "main")

    assert project.json("close", "api", by="ana", code=1)["reasons"] == ["work_not_merged"]


def test_a_task_with_no_branch_closes_once_its_paths_have_changed(project):
    project.tf("claim", "lab", *claim_flags("lab"), by="cy")
    commit(project, CART)
    project.tf("close", "lab", by="cy", code=1)
    commit(project, {"lab/x": "x\n"})

    assert project.json("close", "lab", by="cy")["status"] == "integrated"
    assert project.json("deliver", "lab", by="cy")["package"]["changed_paths"] == ["lab/x"]
    assert project.task("lab")["state"] == "integrated"
