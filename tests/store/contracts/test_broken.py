"""Contracts that cannot work: kept out by the commit gate, and mended if they land anyway."""

import pytest
from gating import API, OWN, PROJECT, UI, branch, land, owner_of, printed, refused, stage
from support import task_toml

from taskfence.store.contracts.reader import MAX_BYTES, MAX_TASKS

NEW = ".taskfence/tasks/new.toml"


def failure(repo, *args, **options):
    return repo.json(*args, code=2, **options)["error"]


def test_a_contract_that_names_an_owner_must_be_claimable(shop):
    def verdict(**keys):
        stage(shop, {NEW: task_toml("new", **({"owner": "cy"} | keys))})
        return refused(shop).get(NEW)

    changelog = {"requested_shared_writes": ["CHANGELOG.md"]}
    assert verdict() is verdict(**changelog) is None
    assert verdict(owner="ana", exclusive_paths=["src/api/v2"]) is None
    assert verdict(owner="", exclusive_paths=["src"], acceptance=[]) is None
    assert verdict(acceptance=[" "]) == "acceptance_contract_missing"
    assert verdict(stop_conditions=[]) == "stop_condition_missing"
    assert verdict(exclusive_paths=[]) == "exclusive_paths_missing"
    assert verdict(exclusive_paths="CHANGELOG.md") == "shared_artifact_cannot_be_exclusive"
    assert verdict(requested_shared_writes="README.md") == "shared_artifact_not_declared"
    assert verdict(exclusive_paths="src/api/v2", **changelog) == "exclusive_path_already_claimed"
    assert "overlaps task api (owner ana)" in shop.git("commit", "-m", "Plan", code=1).err
    stage(shop, {API: None})
    assert refused(shop) == {}


def test_what_is_staged_must_parse_whatever_the_working_tree_holds(shop):
    stage(shop, {NEW: "\nownr = 'cy'"})
    shop.write({NEW: task_toml("new")})
    message = shop.git("commit", "-m", "Plan", code=1).err
    assert f"{NEW}:2: ownr: unknown key. Did you mean owner?" in message
    stage(shop, {NEW: task_toml("new", depends_on="apo")})
    assert "depends_on: there is no task apo. Did you mean api?" in failure(shop, "check")
    stage(shop, {NEW: task_toml("new", depends_on="new")})
    assert "a cycle" in failure(shop, "check")
    land(shop, {NEW: task_toml("new", depends_on="api")})
    stage(shop, {API: None})
    assert failure(shop, "check").startswith(f"{NEW}:")


@pytest.mark.parametrize("name", ["new.toml.txt", "new.yaml", "team/new.toml"])
def test_a_contract_that_would_never_be_read_is_not_committed(shop, name):
    stage(shop, {f".taskfence/tasks/{name}": task_toml("new", owner="cy")})
    stage(shop, {".taskfence/tasks/README.md": "Notes", ".taskfence/tasks/.gitkeep": ""})
    shop.sh(printed(shop.tf("check", code=2), "To make it one"))
    assert refused(shop) == {}
    assert (shop.path / NEW).exists()


def test_an_integrator_whose_name_cannot_be_read_is_not_a_blank(repo):
    repo.set_contracts({"integrator": ["lead"]})
    assert failure(repo, "integrate", "api", by="lead").startswith(f"{PROJECT}:")


def test_limits(shop):
    padded = task_toml("new").ljust(MAX_BYTES, "#")
    stage(shop, {NEW: padded})
    assert refused(shop) == {}
    stage(shop, {NEW: padded + "#"})
    assert "at most 1 MiB" in failure(shop, "check")
    stage(shop, {NEW: None, ".taskfence/tasks/no good.toml": task_toml("x")})
    assert "rename it" in failure(shop, "check")
    shop.git("reset", "-q", "--hard")
    blob = shop.git("hash-object", "-w", "--stdin", stdin=task_toml("x")).out.strip()
    rows = "".join(f"100644 {blob}\t.taskfence/tasks/t{n}.toml\n" for n in range(MAX_TASKS - 1))
    shop.git("update-index", "--index-info", stdin=rows)
    assert "more than 10,000 tasks" in failure(shop, "check")


def test_a_broken_contract_in_force_stops_every_write_but_its_repair(shop):
    sound = shop.read(UI)
    land(shop, {UI: "owner = 'bob'\nexclusive_paths = 7", NEW: "oops"})
    land(shop, {NEW: None})
    fault = f"{UI}:2: exclusive_paths:"
    assert fault in shop.commit({OWN: "own"}, by="ana", code=1).err
    assert fault in failure(shop, "check", "src/ui/app.js", by="ana")
    assert fault in failure(shop, "check", "--range", "main...HEAD", "--task", "ui")
    assert UI in shop.tf("status", code=None).text
    stage(shop, {UI: sound})
    assert fault in failure(shop, "check", by="ana")
    shop.git("commit", "-m", "Mend", UI, by="ana")
    shop.git("commit", "-m", "Work", by="ana")
    assert owner_of(shop, "src/ui/app.js") == "bob"


def test_a_repair_may_come_in_parts_and_through_a_branch(shop):
    project, task = shop.read(PROJECT), task_toml("ui", owner="bob")
    land(shop, {PROJECT: "integrator = ", UI: "owner = "})
    stage(shop, {UI: task + 'requested_shared_writes = "CHANGELOG.md"'})
    assert refused(shop) == {}
    stage(shop, {UI: "owner = still broken"})
    assert UI in failure(shop, "check")
    branch(shop, "mend", {PROJECT: project, UI: task})
    assert refused(shop, "--range", "main...HEAD") == {}


@pytest.mark.parametrize("path", [PROJECT, API])
def test_a_newer_format_asks_for_an_upgrade_and_is_never_rewritten(shop, path):
    newer = "format = 2\nnovelty = true\n"
    land(shop, {path: newer})
    for args in (("check", OWN), ("claim", "api"), ("release", "ui"), ("init",)):
        assert "upgrade taskfence" in failure(shop, *args, by="bob")
    assert shop.read(path) == newer


def test_a_saved_form_holds_at_the_gate(shop):
    saved = "Owner = ' CY'\r\nexclusivePaths = '.\\src\\cafe\u0301\\'\r\n"
    stage(shop, {NEW: (saved + "acceptance = 'true'\r\nstop-conditions = 'x'").encode("utf-16")})
    assert refused(shop) == {}
    shop.git("commit", "-m", "Plan")
    assert owner_of(shop, "src/café/menu") == owner_of(shop, "src/cafe\u0301/menu") == "cy"
    assert owner_of(shop, "SRC/Café/menu") is None
    shop.git("config", "core.ignorecase", "true")
    assert owner_of(shop, "SRC/Café/menu") == "cy"
