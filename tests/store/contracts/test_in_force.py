"""Which contracts count, and whom they make the owner."""

import pytest
from gating import (
    API,
    API_DONE,
    FOREIGN,
    OWN,
    PROJECT,
    UI,
    advance_main,
    branch,
    clone,
    land,
    owner_of,
    publish,
    unguarded,
)
from support import Repo, task_toml

from taskfence.git.checkout import require_checkout
from taskfence.store.drift import edits_not_in_force
from taskfence.store.state import State


def owned_by(owner, **keys):
    return {API: task_toml("api", owner=owner, **keys)}


def test_the_remote_branch_serves_when_the_local_one_is_absent_or_strictly_behind(shop):
    other = clone(publish(shop), "other")
    assert owner_of(other, OWN) == "ana"
    land(shop, owned_by("cy"))
    assert owner_of(shop, OWN) == "cy"
    unguarded(shop, "push", "-q")
    other.git("fetch", "-q")
    assert owner_of(other, OWN) == "cy"
    land(other, {"README.md": "diverged"})
    assert owner_of(other, OWN) == "ana"
    other.git("switch", "-qc", "work")
    other.git("branch", "-qD", "main")
    assert owner_of(other, OWN) == "cy"


def test_a_local_branch_from_before_the_project_does_not_hide_it(shop):
    other = clone(publish(shop), "other")
    other.git("reset", "-q", "--hard", "HEAD~")
    land(other, {"README.md": "diverged"})
    other.write({PROJECT: 'integrator = "eve"'})
    assert owner_of(other, OWN) == "ana"


def test_the_branch_is_found_by_setting_then_origins_default_then_name(shop):
    server = publish(shop)
    branch(shop, "develop", owned_by("dev"))
    branch(shop, "master", owned_by("old"))
    unguarded(shop, "push", "-q", "--all")
    server.git("symbolic-ref", "HEAD", "refs/heads/develop")
    other = clone(server, "other")
    other.git("config", "taskfence.branch", "master")
    assert owner_of(other, OWN) == "old"
    other.git("config", "--unset", "taskfence.branch")
    assert owner_of(other, OWN) == "dev"
    other.git("remote", "set-head", "origin", "-d")
    assert owner_of(other, OWN) == "ana"
    other.git("branch", "-qrd", "origin/main")
    assert owner_of(other, OWN) == "old"


def test_the_working_tree_serves_only_until_a_project_is_committed(repo, tmp_path):
    repo.tf("init", "--integrator", "lead")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    for owner in ("ana", "cy"):
        repo.write(owned_by(owner))
        assert owner_of(repo, OWN) == owner_of(Repo(tmp_path / "linked"), OWN) == owner
    land(repo, {PROJECT: repo.read(PROJECT)})
    assert owner_of(repo, OWN) is None


def test_edits_that_are_not_in_force_are_pointed_out(shop):
    def edits():
        return edits_not_in_force(State(require_checkout(str(shop.path))))

    branch(shop, "plan", owned_by("cy"))
    advance_main(shop, {PROJECT: 'integrator = "lead"'})
    shop.write({UI: None, ".taskfence/task.schema.json": "{}"})
    assert edits() == [API, UI]
    assert API in shop.tf("status").out
    advance_main(shop, owned_by("cy"))
    assert edits() == [UI]


def test_a_release_overrides_the_owner_until_that_key_next_changes(shop):
    shop.tf("release", "api", by="ana")
    assert owner_of(shop, OWN) is None
    land(shop, owned_by("Ana", objective="Reworded"))
    assert owner_of(shop, OWN) is None
    shop.tf("claim", "api", by="cy")
    land(shop, {API: "broken ="})
    land(shop, owned_by("ana"))
    assert owner_of(shop, OWN) == "cy"
    land(shop, owned_by("dee"))
    assert owner_of(shop, OWN) == "dee"
    land(shop, owned_by("ana"))
    assert owner_of(shop, OWN) == "ana"
    shop.tf("release", "api", by="ana")
    land(shop, {"README.md": "later"})
    assert owner_of(shop, OWN) is None


@pytest.mark.parametrize(
    ("meanwhile", "owner"),
    [
        (owned_by("cy"), "ana"),
        ({API: task_toml("api")}, "ana"),
        ({API: None}, "ana"),
        ({API: None, API_DONE: task_toml("api", owner="ana")}, None),
    ],
)
def test_a_change_and_its_undoing_count_though_nobody_looked_in_between(shop, meanwhile, owner):
    shop.tf("release", "api", by="ana")
    assert owner_of(shop, OWN) is None
    land(shop, meanwhile)
    unguarded(shop, "revert", "--no-edit", "HEAD")
    assert owner_of(shop, OWN) == owner


def test_each_release_is_measured_from_its_own_moment(shop):
    shop.tf("release", "ui", by="bob")
    land(shop, owned_by("cy"))
    land(shop, owned_by("ana"))
    land(shop, {"README.md": "not yet fetched elsewhere"})
    shop.tf("release", "api", by="ana")
    shop.git("reset", "-q", "--hard", "HEAD~")
    assert (owner_of(shop, OWN), owner_of(shop, FOREIGN)) == (None, None)
    land(shop, {UI: task_toml("ui", owner="cy")})
    land(shop, {UI: task_toml("ui", owner="bob")})
    assert (owner_of(shop, OWN), owner_of(shop, FOREIGN)) == (None, "bob")
