import json

import pytest
from support import cases, taskfence

CASES = cases("gates.jsonl")


def assess(gate, request, cwd):
    return taskfence("assess", gate, cwd=cwd, stdin=json.dumps(request))


def complete(gate):
    return next(case["input"] for case in CASES if case["gate"] == gate)


@pytest.mark.parametrize("gate", ["isolation", "skill", "recovery", "handoff"])
def test_every_case(gate, scratch_home):
    wrong = {}
    for case in (case for case in CASES if case["gate"] == gate):
        result, expected = assess(gate, case["input"], scratch_home), case["expect"]
        found = "invalid" if result.code == 2 else result.expect(0).json
        if expected != "invalid" and found != "invalid":
            found = {key: found.get(key) for key in expected}
        if found != expected:
            wrong[case["name"]] = found
    assert wrong == {}


@pytest.mark.parametrize(
    "text", ["", "[]", "{", "null", '{"task": 3}', '{"claims": [3]}', "[" * 9999]
)
def test_a_malformed_request_is_exit_2(text, scratch_home):
    result = taskfence("assess", "isolation", cwd=scratch_home, stdin=text).expect(2)
    assert result.err.startswith("taskfence: the request is")
    assert result.out == ""


def test_a_clash_names_a_path_that_both_would_own(scratch_home):
    request = complete("isolation")
    task = request["task"] | {"exclusivePaths": ["Makefile"]}
    request = request | {"task": task, "claims": [{"owner": "bob", "exclusivePaths": ["**/*.py"]}]}
    assert assess("isolation", request, scratch_home).json["conflict"]["path"] == "Makefile/x.py"
    told = request | {"files": ["Makefile"]}
    assert assess("isolation", told, scratch_home).json["status"] == "ready"


def test_recovery_takes_any_task_and_prerequisites(scratch_home):
    records = {"api": "complete", "db": "complete", "ui": "not_started"}
    request = {
        "task": "ui",
        "prerequisites": ["api", "db"],
        "currentState": records | {"nextPhase": "ui"},
        "progress": records,
        "artifacts": {"api": {"present": True}, "db": {"present": False}},
    }
    verdict = assess("recovery", request, scratch_home).json
    assert (verdict["phase"], verdict["missing"]) == ("missing_prerequisite", ["artifacts.db"])
