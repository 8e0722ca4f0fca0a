"""Tasks close when their work lands, and only then."""

import pytest
from delivering import (
    CART,
    VIEW,
    clone,
    commit,
    delivered,
    entry_patch,
    integrate,
    protect,
    request_patch,
    run_hints,
    share,
    squash,
    squash_on_host,
    worked_on,
)
from support import Agent, Repo, claim_flags
from task_support import hours_later

PEOPLE = {"lead": ["test@example.org"]}
MORE = {"src/api/more.py": "more\n"}


def closed_by_sync(repo):
    return repo.json("sync", by="cy")["closed"]


@pytest.mark.parametrize("merge", ["--squash", "--no-ff", "--ff-only"])
def test_anybodys_sync_closes_a_task_that_was_merged(project, merge):
    worked_on(project)
    project.start("ui", "bob")
    assert closed_by_sync(project) == []
    project.git("merge", merge, "task/api")
    commit(project, {"README.md": "news\n"})

    hints = project.json("close", "api", by="cy", code=1)["hints"]

    assert "Closed api, whose work is on main" in run_hints(project, hints, by="cy").out
    assert [project.task(name)["state"] for name in ("api", "ui")] == ["integrated", "claimed"]
    assert closed_by_sync(project) == []
    assert project.json("finish", "api", by="ana")["status"] == "removed"


@pytest.mark.parametrize(
    "command", [("claim", "next", *claim_flags("src/api")), ("claim", "docs"), ("start", "docs")]
)
def test_a_claim_closes_the_landed_task_in_its_way(project, command):
    project.set_contracts(docs={"depends_on": ["api"]})
    worked_on(project)
    project.tf(*command, by="cy", code=1)
    squash(project, "task/api")

    assert "Closed api" in project.tf(*command, by="cy").err
    assert project.task(command[1])["owner"] == "cy"


MORE_TO_COME = {
    "a commit": lambda tree, project: commit(tree, MORE),
    "a new file": lambda tree, project: tree.write(MORE),
    "an edit in the main checkout": lambda tree, project: project.write(MORE),
    "another branch": lambda tree, project: (tree.git("switch", "-qc", "two"), commit(tree, MORE)),
    "a draft": lambda tree, project: tree.tf("deliver", "api", "--draft"),
    "an heir": lambda tree, project: tree.tf("handover", "api", "--to=di"),
    "a revert": lambda tree, project: project.git("revert", "HEAD"),
}


@pytest.mark.parametrize("sign", MORE_TO_COME)
def test_a_task_with_more_to_come_stays(project, sign):
    tree = worked_on(project)
    squash(project, "task/api")
    MORE_TO_COME[sign](tree, project)

    assert closed_by_sync(project) == []
    project.tf("claim", "next", *claim_flags("src/api"), by="cy", code=1)


def test_a_task_stays_until_its_owners_turn_is_over(project):
    agent = Agent(worked_on(project), "one", owner="ana")
    agent.send("UserPromptSubmit", prompt="Now the coupons")
    squash(project, "task/api")
    assert closed_by_sync(project) == []

    agent.send("Stop")
    assert closed_by_sync(project) == ["api"]


def test_a_task_with_no_work_yet_stays(project):
    api = project.start("api", "ana")
    project.tf("claim", "lab", *claim_flags("lab"), by="di")
    ui = project.start("ui", "bob")
    commit(ui, VIEW)
    ui.git("revert", "HEAD")
    commit(project, CART | {"lab/x": "on the trunk itself\n"})
    api.git("merge", "main")

    assert closed_by_sync(project) == []


def test_a_stacked_task_lands_after_its_own_commits_do(project):
    worked_on(project)
    ui = Repo(project.json("start", "ui", "--from=task/api", by="bob")["path"])
    squash(project, "task/api")
    assert closed_by_sync(project) == ["api"]
    ui.git("merge", "main")
    assert closed_by_sync(project) == []
    commit(ui, VIEW)
    squash(project, "task/ui")
    assert closed_by_sync(project) == ["ui"]


def test_a_renamed_branch_is_delivered_and_lands(project):
    tree = worked_on(project)
    project.git("worktree", "remove", tree.path)
    project.git("branch", "-m", "task/api", "wip")
    project.git("branch", "-m", "wip", "feat/J-12")

    assert project.json("start", "api", by="ana")["branch"] == "feat/J-12"
    tree.git("branch", "-m", "feat/J-13")
    squash(project, "feat/J-13")
    assert closed_by_sync(project) == ["api"]


@pytest.mark.parametrize("branch_is_deleted", [True, False])
def test_a_teammate_who_never_saw_the_branch_closes_it(shop, branch_is_deleted):
    origin = share(shop)
    teammate = Repo(origin.path.parent / "teammate")
    origin.git("clone", "-q", "--no-local", origin.path, teammate.path)
    worked_on(shop).git("push", "-q", "origin", "task/api")
    squash_on_host(origin, "task/api", delete=branch_is_deleted)

    if not branch_is_deleted:  # Its owner may have more, which no other clone can see.
        assert closed_by_sync(teammate) == []
    with hours_later(0 if branch_is_deleted else 3):
        teammate.tf("claim", "next", *claim_flags("src/api"), by="cy")

    shop.tf("sync")
    assert shop.task("api")["state"] == "integrated"


def test_a_teammates_copy_from_before_a_forced_push_does_not_count(shop):
    origin, tree = share(shop), worked_on(shop)
    tree.git("push", "-q", "origin", "task/api")
    teammate = clone(origin, "teammate")
    tree.commit({"src/api/cart.py": "after review\n"}, "--amend", hooks=False)
    tree.git("push", "-qf", "origin", "task/api")
    squash_on_host(origin, "task/api")

    assert closed_by_sync(teammate) == ["api"]


def test_a_sync_that_may_not_write_still_fetches(project):
    origin = share(project)
    delivered(project)
    squash_on_host(origin, "task/api")
    protect(origin, "refs/taskfence/ledger")

    answer = clone(origin, "ci").tf("sync")

    assert "No task was closed" in answer.err and "Fetched" in answer.out


def test_a_protected_trunk_takes_an_integration_by_pull_request(project):
    origin = share(project, {"validate": ["test -f src/api/cart.py"], "people": PEOPLE})
    protect(origin)
    tree = project.start("api", "ana")
    tree.commit(CART, env={"GIT_AUTHOR_EMAIL": "unlisted@example.org"})
    tree.tf("deliver", "api")
    request_patch(tree, "ana", entry_patch("- Cart"))
    trunk = project.rev("main")

    said = run_hints(project, integrate(project, "api", code=2)["hints"], by="lead").out

    assert "Validation passed" in said
    assert project.rev("main") == origin.rev("main") == trunk
    assert project.task("api")["state"] == "delivered"
    assert integrate(project, "api", "--to=integrate/api")["commit"] == origin.rev("integrate/api")
    clone(origin, "ci").tf("check", "--range=origin/main...origin/integrate/api")

    squash_on_host(origin, "integrate/api")
    assert closed_by_sync(project) == ["api"]
    assert closed_by_sync(project) == project.json("status")["requests"] == []
    integrate(project, "api")
    assert project.read("CHANGELOG.md").count("- Cart") == 1


def test_close_advises_a_pull_request_for_what_a_pull_request_left(project):
    origin = share(project)
    protect(origin)
    request_patch(delivered(project), "ana", entry_patch("- Cart"))
    squash_on_host(origin, "task/api")

    run_hints(project, project.json("close", "api", by="ana")["hints"], by="lead")
    squash_on_host(origin, "integrate/api")
    project.tf("sync")

    assert origin.git("show", "main:CHANGELOG.md").out.count("- Cart") == 1
    assert origin.git("ls-tree", "--name-only", "main:.taskfence/done").out == "api.toml\n"
    assert project.json("status")["requests"] == []


def test_a_proposal_overwrites_no_branch_with_work_on_it(project):
    delivered(project)
    project.git("branch", "mine", "task/api")
    project.git("worktree", "add", "-q", "-b", "busy", "../busy")
    before = project.git("for-each-ref").out

    for name in ("main", "task/ui", "mine", "busy", "a..b", "", "-x"):
        assert integrate(project, "api", f"--to={name}", code=2)["error"].startswith("--to:")
    assert project.git("for-each-ref").out == before

    project.write({"src/api/cart.py": "in the way of the trunk only\n"})
    assert integrate(project, "api", "--to=review")["status"] == "proposed"
    assert project.git("show", "review:src/api/cart.py").out == CART["src/api/cart.py"]
