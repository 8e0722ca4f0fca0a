"""The lifecycle table, without git."""

import itertools
from typing import get_args

import pytest

from taskfence.core import lifecycle
from taskfence.core.contracts import Project, Terms
from taskfence.core.lifecycle import Action, Asker, next_state, write_transition
from taskfence.core.reasons import tasks as why
from taskfence.core.records import State
from taskfence.core.tasks import Task, resolve_tasks

PROJECT = Project(integrator="lead", decision_owner="pat")
ACTIONS, STATES = get_args(Action), get_args(State)
ASKERS = {
    "ana": Asker("ana"),
    "bo": Asker("bo"),
    "cy": Asker("cy"),
    "pat": Asker("pat"),
    "lead": Asker("lead", is_integrator=True),
    "person": Asker(""),
    "agent": Asker("", is_agent=True),
}
EVERYBODY = " ".join(ASKERS)


def task_in(state, owner="ana", in_done=False, **record):
    """Unless it is open, it is ana's and offered to cy."""
    owner = "" if state == "open" else owner
    record = {"state": state, "owner": owner, **({"offered_to": "cy"} if owner else {}), **record}
    return Task("api", Terms(), True, owner, state, record, in_done)


def answer(task, action, asker):
    return next_state(task, action, ASKERS.get(asker, asker), PROJECT)


def allowed(task, action):
    return " ".join(name for name in ASKERS if answer(task, action, name) in STATES)


@pytest.mark.parametrize(
    ("before", "action", "who", "after"),
    [
        ("open", "claim", EVERYBODY, "claimed"),
        ("delivered", "claim", "ana", "delivered"),
        ("claimed", "offer", "ana lead", "claimed"),
        ("delivered", "accept_offer", "cy", "claimed"),
        ("delivered", "take_over", "lead", "claimed"),
        ("open", "release", EVERYBODY, "open"),
        ("delivered", "release", "ana lead", "open"),
        ("superseded", "reopen", "lead", "open"),
        ("claimed", "deliver", "ana lead", "delivered"),
        ("delivered", "deliver_unfinished", "ana lead", "claimed"),
        ("integrated", "check_again", "ana lead", "integrated"),
        ("delivered", "integrate", "lead", "integrated"),
        ("open", "close", "lead", "integrated"),
        ("claimed", "close", "ana lead", "integrated"),
        ("delivered", "narrow", "ana lead", "delivered"),
        ("claimed", "run", "ana lead person", "claimed"),
        ("claimed", "finish", "ana lead", "claimed"),
        ("superseded", "finish", EVERYBODY, "superseded"),
        ("claimed", "escalate", "ana pat lead", "claimed"),
        ("claimed", "decide", "pat", "claimed"),
    ],
)
def test_who_may_act_and_what_follows(before, action, who, after):
    assert allowed(task_in(before), action) == who
    assert {answer(task_in(before), action, name) for name in who.split()} == {after}


def test_some_tasks_are_anybodys():
    finder = Asker("bo", finds_it_abandoned=True)
    assert answer(task_in("claimed"), "take_over", finder) == "claimed"
    assert allowed(task_in("integrated", owner=""), "check_again") == EVERYBODY
    assert allowed(task_in("integrated", owner=""), "close") == "lead"
    assert allowed(task_in("integrated", owner="", in_done=True), "close") == EVERYBODY


def test_a_refusal_says_why():
    lost = task_in("claimed", former={"owner": "bo", "how": "taken over"})
    assert answer(lost, "deliver", "bo") == why.OwnedByOther(
        "bo", "ana", "api", "deliver", "taken over"
    )
    assert answer(lost, "deliver", "cy") == why.OwnedByOther("cy", "ana", "api", "deliver")
    assert answer(lost, "decide", "lead") == why.DeciderRequired("lead", "pat")
    assert answer(lost, "integrate", "lead") == why.WrongState("api", "claimed", "integrate")
    assert answer(task_in("open"), "deliver", "lead") == why.NotClaimed("api")
    assert answer(task_in("superseded"), "close", "bo") == why.TaskEnded("api", "superseded")
    assert answer(task_in("integrated"), "reopen", "ana") == why.IntegratorRequired(
        "ana", "lead", "reopen"
    )


def test_every_question_has_one_answer_that_can_be_put_into_words():
    cells = [(rule.action, state) for rule in lifecycle.TABLE for state in rule.before]
    assert len(cells) == len(set(cells))
    assert {action for action, _ in cells} == set(ACTIONS)
    for state, action, name in itertools.product(STATES, ACTIONS, ASKERS):
        given = answer(task_in(state), action, name)
        assert given in STATES or "_" not in given.text


def test_only_reopening_leads_out_of_an_ended_state():
    for state, action, name in itertools.product(("integrated", "superseded"), ACTIONS, ASKERS):
        given = answer(task_in(state), action, name)
        assert given == state or given not in STATES or action == "reopen"


def test_nobody_can_ask_for_what_follows_from_another_task():
    for state, action in itertools.product(STATES, ("yield", "supersede", "land")):
        assert allowed(task_in(state), action) == ""


def test_a_written_transition_reads_back_as_the_table_says():
    for rule in lifecycle.TABLE:
        for state in rule.before:
            task = task_in(state)
            record = dict(task.record)
            write_transition(record, task, rule.action, "bo" if state == "open" else "")
            read = resolve_tasks({"api": Terms()}, {}, {"api": record})["api"]
            assert read.state == (rule.after or state), rule


@pytest.mark.parametrize(
    ("action", "claimant", "state", "how"),
    [
        ("accept_offer", "cy", "claimed", "handed over"),
        ("take_over", "bo", "claimed", "taken over"),
        ("release", "", "open", "released"),
        ("yield", "", "open", "released"),
    ],
)
def test_a_change_of_hands_names_the_former_owner_and_ends_the_offer(action, claimant, state, how):
    task = task_in("delivered")
    write_transition(task.record, task, action, claimant)
    assert task.record == {
        "state": state,
        "owner": claimant,
        "former": {"owner": "ana", "how": how},
    }
