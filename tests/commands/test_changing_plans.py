"""Defaults for claims, and tasks that grow or shrink."""

import pytest
from delivering import commit, run_hints
from support import claim_flags

DEFAULTS = {"acceptance": ["test -d src"], "stop_conditions": ["stuck"]}


def checks_of(repo, task, by):
    return [each["command"] for each in repo.json("deliver", task, by=by)["package"]["checks"]]


def test_defaults_fill_in_what_a_claim_or_a_contract_leaves_out(project):
    project.set_contracts({"defaults": DEFAULTS})
    commit(project, {".taskfence/tasks/db.toml": 'exclusive_paths = ["db"]\n'})

    project.tf("claim", "login", "--path=src/auth", by="cy")
    project.tf("claim", "lab", "--path=lab", "--accept=true", by="di")
    project.tf("claim", "db", by="ed")

    assert checks_of(project, "login", "cy") == checks_of(project, "db", "ed") == ["test -d src"]
    assert checks_of(project, "lab", "di") == checks_of(project, "api", "ana") == ["true"]


def test_a_hint_asks_only_for_what_the_defaults_lack(project):
    project.set_contracts({"defaults": {"acceptance": "true"}})

    hints = project.json("claim", "login", "--path=src/auth", by="cy", code=1)["hints"]

    assert [word for word in hints[0]["argv"] if word.startswith("--")] == ["--path", "--stop"]
    run_hints(project, hints, by="cy")


@pytest.mark.parametrize(
    ("table", "cause"),
    [({"acceptence": "true"}, "Did you mean acceptance?"), ({"validate": "true"}, "move it above")],
)
def test_a_wrong_key_in_defaults_is_named(project, table, cause):
    project.set_contracts({"defaults": table})
    assert cause in project.tf("status", code=2).err


def test_a_contracts_task_asks_to_be_widened_until_the_contract_says_so(project):
    project.tf("claim", "api", "--path=src/api/v2", by="ana")
    assert project.json("status")["requests"] == []

    said = project.tf("claim", "api", "--path=tests/api", by="ana").out
    answer = project.json("claim", "api", "--path=src/ui/api.js", by="ana")

    assert "lead is asked to widen it to tests/api" in said
    assert answer["requested_paths"] == ["src/ui/api.js"]
    assert "overlaps task ui" in project.tf("claim", "api", "--path=src/ui/api.js", by="ana").out
    assert project.task("api")["paths"] == ["src/api"]
    [request] = project.json("status")["requests"]
    assert (request["to"], request["path"]) == ("lead", ".taskfence/tasks/api.toml")
    assert request["widen"] == ["tests/api", "src/ui/api.js"]

    wider = {"owner": "ana", "exclusive_paths": ["src/api", "tests", "src/ui/api.js"]}
    project.set_contracts(api=wider, ui={"exclusive_paths": ["web"]})
    assert project.json("status")["requests"] == []


def test_several_tasks_are_released_one_by_one(project):
    answer = project.json("release", "ui", "api", by="ana", code=1)

    assert [each["status"] for each in answer["results"]] == ["refused", "released"]
    assert (project.task("api")["state"], project.task("ui")["state"]) == ("open", "claimed")


def test_narrowing_frees_a_path_and_names_the_work_left_there(project):
    project.tf("claim", "lab", *claim_flags("lab", "notes/a", "notes/b"), by="cy")
    commit(project.start("lab", "cy"), {"notes/a/x.md": "x\n", "lab/y": "y\n"})
    project.tf("release", "lab", "--path=notes", by="bob", code=1)

    said = project.tf("release", "lab", "--path=notes", by="cy").out

    assert "It has changed notes/a/x.md, which" in said
    assert (project.task("lab")["paths"], project.task("lab")["owner"]) == (["lab"], "cy")
    project.tf("claim", "notes", *claim_flags("notes"), by="di")


def test_narrowing_to_a_part_takes_a_claim_of_that_part(project):
    project.tf("claim", "lab", *claim_flags("lab"), by="cy")
    refusal = project.json("release", "lab", "--path=lab/old", by="cy", code=1)

    for hint in refusal["hints"]:
        hint["argv"] = ["lab/new" if word == "..." else word for word in hint["argv"]]
    run_hints(project, refusal["hints"], by="cy")

    assert project.task("lab")["paths"] == ["lab/new"]


@pytest.mark.parametrize(
    ("task", "path", "reason"),
    [
        ("lab", "lab", "exclusive_paths_missing"),
        ("lab", "elsewhere", "path_not_claimed"),
        ("api", "src/api", "policy_file"),
    ],
)
def test_what_cannot_be_narrowed_stays_whole(project, task, path, reason):
    project.tf("claim", "lab", *claim_flags("lab"), by="ana")
    before = project.task(task)["paths"]

    assert project.json("release", task, "--path", path, by="ana", code=1)["reasons"] == [reason]
    assert project.task(task)["paths"] == before
