"""The commands that a message prints do what it says, for whoever reads it and where."""

import pytest
from delivering import CART, VIEW, delivered, follow, integrate, run_hints, worked_on


@pytest.mark.parametrize("cwd", ["docs", ".worktrees/api/src"])
def test_taking_a_foreign_path_out_touches_only_the_tasks_worktree(project, cwd):
    worked_on(project, files=CART | {"src/ui/app.js": "trespass\n"})
    project.write({"src/ui/app.js": "bob's own\n"})

    refusal = project.json("deliver", "api", by="ana", cwd=cwd, code=1)
    run_hints(project, refusal["hints"], by="ana", cwd=cwd)

    assert project.json("deliver", "api", by="ana")["package"]["changed_paths"] == list(CART)
    assert project.read("src/ui/app.js") == "bob's own\n"


def test_a_suggested_claim_keeps_the_name_that_was_given(project):
    refusal = project.json("claim", "db", "--path=db", "--as=cy", by="lead", code=1)
    follow(project, refusal["message"], by="lead")
    assert project.task("db")["owner"] == "cy"


def test_a_prerequisite_that_was_merged_by_hand_is_to_be_closed(project):
    project.set_contracts({}, api={"owner": "ana"}, ui={"depends_on": ["api"]})
    worked_on(project).write({"src/api/more.py": "so it does not close by itself\n"})
    project.git("merge", "task/api")

    run_hints(project, project.json("claim", "ui", by="bob", code=1)["hints"], by="ana")
    assert project.json("claim", "ui", by="bob")["status"] == "ready"


def test_an_integration_says_when_acceptance_ran_under_an_older_contract(project):
    delivered(project)
    delivered(project, "ui", "bob", VIEW)
    project.set_contracts({}, api={"owner": "ana", "acceptance": ["false"]}, ui={"owner": "bob"})

    text = project.tf("integrate", "api", "ui", by="lead").out
    assert "taskfence deliver api" in text and "taskfence deliver ui" not in text
    assert integrate(project, "api")["commit"] == project.rev()


def test_an_integration_names_the_rival_contracts_that_still_claim(project):
    trial = {"exclusive_paths": ["src/api"], "experiment": "trial"}
    project.set_contracts({}, api=trial | {"owner": "ana"}, ui=trial | {"owner": "bob"})
    delivered(project)
    assert ".taskfence/tasks/ui.toml" in project.tf("integrate", "api", by="lead").out


def test_an_heir_reads_the_note_before_claiming(project):
    project.tf("handover", "api", "--to=cy", "--note=tests are next", by="ana")
    assert 'ana: "tests are next"' in project.tf("brief", by="cy").out


def test_the_brief_says_which_writes_are_refused(project):
    assert "a write to another task's paths is refused" in project.tf("brief", by="ana").out
    project.set_contracts({"unowned": "deny"})
    assert "a write outside your task's paths is refused" in project.tf("brief", by="ana").out
