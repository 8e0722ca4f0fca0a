"""The rules of history and those that keep things for people, without git."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from taskfence.core import acts, safeguards
from taskfence.core.actor import Actor, takes_on_work
from taskfence.core.authorship import IDLE, Author
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.contracts import Project, Terms
from taskfence.core.history import (
    Commit,
    ForcedPush,
    disturbed_by_switch,
    objection_to_dropping,
    objection_to_push,
)
from taskfence.core.ownership import Fence, Site
from taskfence.core.records import no_records
from taskfence.core.tasks import resolve_tasks


def board(**owners):
    """Task `x` owns src/x, and `db` has a worktree."""
    contracts = {task: Terms(owners[task], exclusive_paths=(f"src/{task}",)) for task in owners}
    records = no_records()
    if "db" in owners:
        records["tasks"]["db"] = {"worktrees": {"here": {"name": "db", "path": ""}}}
    tasks = resolve_tasks(contracts, {}, records["tasks"])
    table = compile_board(Project("lead"), tasks, records, clone="here", client_settings=())
    return Board(table.get)


TASKS, NO_TASK = board(api="ana", ui="bob", db="dan"), board()
UI = ("src/ui/app.js",)
OWN, OTHERS = Commit("own", UI, Author("me")), Commit("others", UI, Author("you"))
PERSONS = Commit("persons", UI)


def agent(name=""):
    return Actor(name, name in ("", "lead"), is_agent=True, conversation="me")


@pytest.mark.parametrize(
    ("rules", "name", "commit", "worktree", "is_refused"),
    [
        (NO_TASK, "", OWN, "", False),
        (NO_TASK, "", OTHERS, "", True),
        (NO_TASK, "", Commit("a subagent's", UI, Author("me/helper")), "", False),
        (NO_TASK, "", PERSONS, "", False),
        (TASKS, "bob", PERSONS, "", False),
        (TASKS, "dan", PERSONS, "", True),
        (TASKS, "dan", PERSONS, "db", False),
        (TASKS, "dan", OTHERS, "db", True),
    ],
)
def test_dropping_a_commit(rules, name, commit, worktree, is_refused):
    assert bool(objection_to_dropping(rules, agent(name), [commit], worktree)) == is_refused


@pytest.mark.parametrize(
    ("rules", "name", "push", "objected_to"),
    [
        (NO_TASK, "", ForcedPush("topic", dropped=[OWN, PERSONS]), None),
        (NO_TASK, "", ForcedPush("topic", dropped=[OWN, OTHERS]), "others"),
        (NO_TASK, "", ForcedPush("topic", dropped=[OTHERS], landed=["others"]), None),
        (NO_TASK, "", ForcedPush("main", True, [OWN]), None),
        (NO_TASK, "", ForcedPush("main", True, [OWN, PERSONS], ["own", "persons"]), "persons"),
        (NO_TASK, "lead", ForcedPush("main", True, [PERSONS]), None),
        (NO_TASK, "lead", ForcedPush("main", True, [OTHERS]), "others"),
        (NO_TASK, "", ForcedPush("topic", unseen="tip"), None),
        (NO_TASK, "", ForcedPush("main", True, unseen="tip"), "tip"),
        (TASKS, "ana", ForcedPush("task/ui", unseen="tip"), "tip"),
        (TASKS, "bob", ForcedPush("task/ui", unseen="tip"), None),
    ],
)
def test_a_forced_push(rules, name, push, objected_to):
    objection = objection_to_push(rules, agent(name), push)
    assert (objection and objection.commit) == objected_to


def test_a_borrowed_name_does_not_rewind_the_integration_branch():
    push = ForcedPush("main", True, [PERSONS])
    assert objection_to_push(NO_TASK, agent("lead"), push, borrows_its_name=True)


def test_only_a_working_stranger_stops_a_switch():
    harmless = [Author("me"), Author("me/helper"), Author("you", state=IDLE)]
    assert disturbed_by_switch(agent(), harmless) is None
    assert disturbed_by_switch(agent(), [*harmless, Author("them")]) == Author("them")


@given(
    st.sampled_from(["", "lead", "ana"]),
    st.sampled_from([TASKS, NO_TASK]),
    st.sampled_from([acts.REMOVE, acts.REPLACE]),
    st.sampled_from([".git", ".git/worktrees/db"]),
    st.sampled_from(["", "/HEAD", "/logs", "/objects/ab/c", "/refs/heads/x", "/taskfence/a.lock"]),
)
def test_the_repository_is_for_people(name, rules, act, git_dir, inside):
    writes = {git_dir + inside: act, "README.md": act}
    [violation] = Fence(rules, agent(name), Site()).verdict(writes)
    assert (violation.path, violation.is_for_people) == (git_dir + inside, True)
    assert Fence(rules, Actor("lead", True), Site()).verdict(writes) == []


def test_only_the_locks_of_git_may_be_cleared():
    paths = [".git/index.lock", ".git/refs/heads/x.lock", ".git/taskfence/a.lock", "uv.lock"]
    assert [each for each in paths if safeguards.clears_a_lock_of_gits(each, acts.REMOVE)] == paths[
        :2
    ]


def test_an_agent_names_only_itself():
    def names(actor):
        return [name for name in ("", "ana", "lead") if safeguards.may_pose_as(TASKS, actor, name)]

    assert (names(agent("ana")), names(agent()), names(Actor(""))) == (["ana"], ["lead"], [])


def test_the_integrator_takes_on_no_task_by_starting_it():
    assert not takes_on_work(["start", "api"], False, lambda: True)
    assert takes_on_work(["start", "api"], True, lambda: True)
    assert takes_on_work(["claim", "api"], False, lambda: True)


def test_a_formatter_may_come_across_others_files_only_at_home():
    def spared(name, found, folder):
        site = Site()
        site.worktree = "db"
        return Fence(TASKS, agent(name), site).left_to_the_watch(found, folder, stands_here=True)

    assert spared("dan", ["src/db/a.py", *UI], "src") == spared("dan", UI, "") == [*UI]
    assert spared("dan", UI, "src/ui") == spared("ana", ["src/api/a.py", *UI], "") == []
