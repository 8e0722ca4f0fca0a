import time

import pytest
from delivering import (
    VIEW,
    commit,
    delivered,
    everything,
    integrate,
    printed_commands,
    run_hints,
    worked_on,
)
from support import claim_flags

from taskfence.core.text import command

SETTINGS = {"objective": "Ship", "forbidden": ["publish"], "validate": ["true"]}
READY = ("ready_to_resume", "cross_tool_handoff_ready")
DOCS = {"objective": "Document it", "exclusive_paths": ["docs"]}


def resume(repo, *flags):
    result = repo.tf("resume", "api", "--tool=git", "--json", *flags, by="cy", code=None)
    assert (result.code == 0) == (result.json["status"] == "ready_to_resume")
    return result.json


def clear(repo, status, code, *flags, by="lead", adding=""):
    """Expects this answer, and runs its hints with an editor that appends `adding`."""
    answer = resume(repo, *flags)
    assert (answer["status"], answer["code"]) == (status, code)
    editor = repo.path.parent / "editor"
    editor.write_text('printf "%s\\n" "$ADDING" >> "$1"\n')
    env = {"EDITOR": f"sh {editor}", "ADDING": adding}
    run_hints(repo, answer["hints"], by=by, cwd="src", env=env)
    assert printed_commands(answer["advice"]) == [
        command(*each["argv"]) for each in answer["hints"]
    ]
    return answer


@pytest.fixture
def ready(project):
    project.set_contracts(SETTINGS, docs=DOCS)
    delivered(project, flags=["--next=docs"])
    integrate(project, "api")
    project.tf("tool", "probe", "git")
    return project


def test_following_the_advice_leads_from_nothing_to_ready(project):
    project.set_contracts({"context": ["NOTES.md"]}, docs={"requires": ["shell"]})
    tree, following = worked_on(project), "--next=docs"

    aims = 'objective = "Ship"\nforbidden = ["publish"]'
    clear(project, "needs_context", "shared_project_contract_incomplete", adding=aims)
    clear(project, "needs_context", "context_read_protocol_incomplete")
    clear(project, "needs_context", "tool_adapter_profile_missing")
    unverified = ("capability_review_required", "required_capability_not_verified", following)
    clear(project, *unverified, adding='capabilities = { shell = "test -f installed" }')
    project.write({"installed": ""})
    clear(project, *unverified)
    assert resume(project)["code"] == "handoff_package_missing"
    tree.tf("deliver", "api", "--draft", by="ana")
    clear(project, "integration_required", "handoff_package_not_delivered", by="ana")
    clear(project, "integration_required", "integrated_snapshot_not_ready")
    unvalidated = ("validation_required", "repository_validation_failed")
    clear(project, *unvalidated, adding='validate = ["true"]')
    assert "--next docs" in resume(project)["advice"]
    clear(project, "needs_context", "next_task_incomplete", following, adding='objective = "Docs"')
    clear(project, "validation_required", "validation_evidence_stale", following)
    clear(project, "needs_context", "next_task_incomplete")
    external = ("human_decision_required", "external_execution_requires_human_decision")
    clear(project, *external, following, "--external")

    before = everything(project)
    answer = resume(project, following)
    assert everything(project) == before
    contracts = [".taskfence/done/api.toml", ".taskfence/tasks/docs.toml"]
    assert answer["read"] == ["NOTES.md", *contracts, "src/api/cart.py"]
    clear(project, *READY, following, by="cy")
    assert project.task("docs")["owner"] == "cy"


def test_what_happens_after_the_integration_is_noticed_and_can_be_cleared(ready, monkeypatch):
    assert resume(ready)["code"] == READY[1]

    ready.tf("claim", "guide", *claim_flags("docs/guide.md"), by="di")
    clear(ready, "state_conflict", "exclusive_path_conflict")
    ready.tf("claim", "docs", by="di")
    clear(ready, "state_conflict", "exclusive_path_conflict")

    ready.tf("escalate", "api", "--why=the schema", by="ana")
    clear(ready, "human_decision_required", "state_conflict_requires_human_decision")

    done = ".taskfence/done/api.toml"
    commit(ready, {done: ready.read(done).replace('"true"', '"test -f src/api/cart.py"')})
    clear(ready, "validation_required", "input_snapshot_drift", by="ana")

    later = time.time() + 8 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    clear(ready, "capability_review_required", "source_tool_profile_stale")
    assert resume(ready)["code"] == READY[1]


def test_a_reverted_integration_is_no_ground_to_go_on_from(ready):
    ready.git("revert", "-m1", "HEAD")
    ready.tf("validate")
    assert resume(ready)["code"] == "integrated_snapshot_not_ready"

    ready.git("revert", "HEAD")
    clear(ready, "validation_required", "validation_evidence_stale")
    assert resume(ready)["code"] == READY[1]


def test_validation_is_of_the_committed_tip_and_its_failure_is_recorded(ready):
    ready.set_contracts(SETTINGS | {"validate": ["test -f mended"]})
    ready.write({"mended": ""})

    assert ready.json("validate", code=1)["status"] == "repository_validation_required"
    assert resume(ready)["code"] == "repository_validation_failed"
    tip = commit(ready, {"mended": ""})
    assert ready.json("validate")["evidence"]["commit"] == tip

    ready.set_contracts(SETTINGS | {"validate": ["manual: look at it"]})
    assert ready.json("validate", code=1)["reasons"] == ["no_validate_commands"]
    assert "no `validate` commands" in resume(ready)["advice"]


def test_a_slow_validation_does_not_replace_newer_evidence(ready):
    meanwhile = f"cd {ready.path} && taskfence integrate ui --as lead"
    ready.set_contracts(SETTINGS | {"validate": [f"test -f src/ui/view.js || {{ {meanwhile}; }}"]})
    delivered(ready, "ui", "bob", VIEW)

    assert ready.json("validate")["evidence"]["commit"] == ready.rev("main^")
    assert resume(ready)["code"] == READY[1]


def test_any_program_that_runs_can_be_probed(project, tmp_path):
    project.set_contracts({"capabilities": {"yes": "true", "no": "false"}})
    for name, code in (("terse", 2), ("broken", 127)):
        (tmp_path / name).write_text(f"#!/bin/sh\necho usage; exit {code}\n")
        (tmp_path / name).chmod(0o755)

    profile = project.json("tool", "probe", "git")["profile"]

    assert profile["version"] == project.git("--version").out.strip()
    assert profile["capabilities"] == {"yes": True, "no": False}
    assert "unknown version" in project.tf("tool", "probe", tmp_path / "terse").out
    assert "exited 127" in project.tf("tool", "probe", tmp_path / "broken", code=2).err
    assert "no program" in project.tf("tool", "probe", "no such; true", code=2).err
