"""The gates in a team that merges by pull request: renamed branches, bots and hotfixes."""

import pytest
from delivering import share
from gating import FOREIGN, OWN, SHARED, branch, clone, land, printed, publish, refused, unguarded

FORCED = {"TASKFENCE_OVERRIDE": "hotfix"}


def refused_in_ci(server, name):
    ci = clone(server, f"ci-{server.rev(name)}")
    ci.git("switch", "-q", "--detach", f"origin/{name}")
    ci.git("config", "user.email", "ci@example.org")
    ci.tf("sync")
    return list(refused(ci, "--range=origin/main...HEAD", env={"GITHUB_HEAD_REF": name}))


@pytest.mark.parametrize(
    "renaming",
    [
        "git branch -m feat/J-12 && git push origin feat/J-12",
        "git switch -c feat/J-12 && git push origin HEAD",
        "git push origin HEAD:refs/heads/feat/J-12",
    ],
)
def test_the_ledger_tells_ci_whose_a_renamed_branch_is(shop, renaming):
    server = share(shop)
    tree = shop.start("api", "ana")
    land(tree, {OWN: "ana's"})

    tree.sh(renaming)

    assert refused_in_ci(server, "feat/J-12") == []


def test_a_shared_branch_does_not_become_a_tasks(shop):
    server = share(shop)
    shop.git("push", "-q", "origin", "main:develop")
    tree = shop.start("api", "ana")
    land(tree, {OWN: "ana's"})
    tree.git("push", "-q", "origin", "HEAD:develop")
    assert refused_in_ci(server, "develop") == [OWN]


def test_without_a_ledger_the_push_says_how_to_name_the_task(shop):
    server = publish(shop)
    branch(shop, "task/api", {OWN: "ana's"})
    shop.git("branch", "-m", "feat/J-12")

    said = shop.git("push", "origin", "feat/J-12", by="cy")
    assert refused_in_ci(server, "feat/J-12") == [OWN]
    shop.sh(printed(said, "To say so"), by="ana")

    assert "taskfence" not in shop.git("push", "origin", "feat/J-12", by="ana").err
    assert refused_in_ci(server, "feat/J-12") == []


def test_without_a_ledger_the_old_name_on_the_remote_serves_its_author_alone(shop):
    server = publish(shop)
    branch(shop, "task/api", {OWN: "ana's"}, author="ana")
    unguarded(shop, "push", "-q", "origin", "task/api")
    for author in ("ana", "eve"):
        branch(shop, f"by/{author}", {OWN: "more"}, start="task/api", author=author)
        unguarded(shop, "push", "-q", "origin", f"by/{author}")

    assert (refused_in_ci(server, "by/ana"), refused_in_ci(server, "by/eve")) == ([], [OWN])


def test_after_init_the_integrator_and_the_bots_pass_in_ci(repo):
    repo.commit({"uv.lock": "", ".github/dependabot.yml": "version: 2\n"})
    repo.tf("init", "--shared", SHARED, "--shared", "uv.lock")
    repo.git("add", "-A")
    repo.git("commit", "-qm", "Add taskfence")
    server = publish(repo)
    authors = {
        "changelog": (SHARED, "test@example.org"),
        "dependabot/uv": ("uv.lock", "49699333+dependabot[bot]@users.noreply.github.com"),
        "renovate/uv": ("uv.lock", "29139614+renovate[bot]@users.noreply.github.com"),
    }
    for name, (path, email) in authors.items():
        repo.git("switch", "-qc", name, "main")
        repo.commit({path: name}, hooks=False, env={"GIT_AUTHOR_EMAIL": email})
        unguarded(repo, "push", "-q", "origin", name)

    assert [refused_in_ci(server, name) for name in authors] == [[], [], ["uv.lock"]]


def test_only_a_persons_refusal_names_the_override(shop):
    assert "TASKFENCE_OVERRIDE" in shop.commit({FOREIGN: "x"}, by="ana", code=1).err
    agent = shop.commit({FOREIGN: "x"}, by="ana", env={"CLAUDECODE": "1"}, code=1)
    assert "TASKFENCE_OVERRIDE" not in agent.err


@pytest.mark.parametrize("name", ["hotfix", "task/api"])
def test_a_forced_commit_can_be_pushed_and_no_later_change_can(shop, name):
    publish(shop)
    shop.git("switch", "-qc", name)
    shop.write({FOREIGN: "mended", SHARED: None})
    shop.git("commit", "-qam", "Mend the page", by="ana", env=FORCED)
    unguarded(shop, "commit", "-q", "--amend", "-m", "Mend the login page")

    shop.git("push", "-q", "origin", name, by="ana")

    land(shop, {FOREIGN: "and more"})
    refusal = shop.git("push", "origin", name, by="ana", code=1).err
    assert FOREIGN in refusal and SHARED not in refusal and "TASKFENCE_OVERRIDE" in refusal
