"""The life of a task: its states, what may be done in each, by whom, and what state follows."""

from typing import Literal, NamedTuple

from taskfence.core.contracts import Project
from taskfence.core.reasons import Reason
from taskfence.core.reasons import tasks as why
from taskfence.core.records import Former, State, TaskRecord
from taskfence.core.tasks import Task

Action = Literal[
    "claim",
    "offer",
    "accept_offer",
    "take_over",
    "release",
    "reopen",
    "yield",
    "narrow",
    "deliver",
    "deliver_unfinished",
    "check_again",
    "integrate",
    "close",
    "land",
    "supersede",
    "prepare",
    "run",
    "finish",
    "request",
    "lend",
    "escalate",
    "decide",
]

# What somebody is to one task. `_roles` says when each applies.
Role = Literal[
    "anyone",
    "owner",
    "integrator",
    "decider",
    "heir",
    "nameless_person",
    "anyone_if_abandoned",
    "anyone_if_ownerless",
    "anyone_if_ownerless_in_done",
]


class Rule(NamedTuple):
    action: Action
    before: tuple[State, ...]
    by: tuple[Role, ...]
    after: State | None = None  # None leaves the state as it is.


_OPEN: tuple[State, ...] = ("open",)
_HELD: tuple[State, ...] = ("claimed", "delivered")
_ENDED: tuple[State, ...] = ("integrated", "superseded")
_LIVE = _OPEN + _HELD

# The integrator may stand in for any owner.
_OWNER: tuple[Role, ...] = ("owner", "integrator")
# These follow from what happens to another task, or to the integration branch. Nobody asks.
_NOBODY: tuple[Role, ...] = ()

TABLE = (
    # Changing hands. A delivery is its owner's word, so it lapses with a new owner.
    Rule("claim", _OPEN, ("anyone",), "claimed"),
    Rule("claim", _HELD, ("owner",)),
    Rule("offer", _HELD, _OWNER),
    Rule("accept_offer", _HELD, ("heir",), "claimed"),
    Rule("take_over", _HELD, ("integrator", "anyone_if_abandoned"), "claimed"),
    Rule("release", _OPEN, ("anyone",)),
    Rule("release", _HELD, _OWNER, "open"),
    Rule("reopen", _ENDED, ("integrator",), "open"),
    # When two ledgers are joined, the later of two claims that clash.
    Rule("yield", _HELD, _NOBODY, "open"),
    # Delivering. A draft, or a delivery that is blocked, takes back an earlier delivery.
    Rule("deliver", _HELD, _OWNER, "delivered"),
    Rule("deliver_unfinished", _HELD, _OWNER, "claimed"),
    Rule("check_again", ("integrated",), (*_OWNER, "anyone_if_ownerless")),
    # Ending. A contract in done/ ends its task before the ledger says so, which is why a task
    # that is integrated can still be integrated or closed: that completes its record.
    Rule("integrate", ("delivered", "integrated"), ("integrator",), "integrated"),
    Rule("close", _LIVE, _OWNER, "integrated"),
    Rule("close", ("integrated",), (*_OWNER, "anyone_if_ownerless_in_done")),
    Rule("land", (*_HELD, "integrated"), _NOBODY, "integrated"),
    Rule("supersede", _LIVE, _NOBODY, "superseded"),
    # Working on it.
    Rule("prepare", _LIVE, ("integrator",)),
    Rule("narrow", _HELD, _OWNER),
    Rule("run", _HELD, (*_OWNER, "nameless_person")),
    Rule("finish", _HELD, _OWNER),
    Rule("finish", _OPEN + _ENDED, ("anyone",)),
    Rule("request", _LIVE + _ENDED, _OWNER),
    Rule("lend", _HELD, ("integrator",)),
    Rule("escalate", _LIVE + _ENDED, (*_OWNER, "decider")),
    Rule("decide", _LIVE + _ENDED, ("decider",)),
)

_RULES = {(rule.action, state): rule for rule in TABLE for state in rule.before}

_HOW_THE_OWNER_LOSES_IT: dict[Action, Literal["handed over", "taken over", "released"]] = {
    "accept_offer": "handed over",
    "take_over": "taken over",
    "release": "released",
    "reopen": "released",
    "yield": "released",
}


class Asker(NamedTuple):
    """`name` is empty when unknown. `finds_it_abandoned` is what this clone sees of the claim."""

    name: str
    is_integrator: bool = False
    is_agent: bool = False
    finds_it_abandoned: bool = False


def next_state(task: Task, action: Action, asker: Asker, project: Project) -> State | Reason:
    """The task's state after the action, or why not. A wrong state wins over a wrong asker."""
    rule = _RULES.get((action, task.state))
    if rule is None:
        return _wrong_state(task, action)
    if _roles(task, asker, project).isdisjoint(rule.by):
        return _wrong_asker(task, rule, asker, project)
    return rule.after or task.state


def may(task: Task, action: Action, asker: Asker, project: Project) -> bool:
    return not isinstance(next_state(task, action, asker, project), Reason)


def is_possible(task: Task, action: Action) -> bool:
    """Whether the task's state allows the action, whoever asks."""
    return (action, task.state) in _RULES


def write_transition(record: TaskRecord, task: Task, action: Action, claimant: str = "") -> None:
    """Put the result of an action that `is_possible` into the task's record."""
    record["state"] = state = _RULES[action, task.state].after or task.state
    if state == "superseded":
        return
    record["owner"] = owner = "" if state == "open" else claimant or task.owner
    if owner != task.owner or state == "integrated":
        record.pop("offered_to", None)
    if how := _HOW_THE_OWNER_LOSES_IT.get(action):
        record["former"] = Former(owner=task.owner, how=how)
    if action == "reopen":
        record.pop("integration", None)
        record.pop("superseded_by", None)
        record.pop("proposal", None)


def _roles(task: Task, asker: Asker, project: Project) -> set[Role]:
    def is_named(name: str) -> bool:
        return bool(name) and asker.name == name

    applies: dict[Role, bool] = {
        "anyone": True,
        "owner": is_named(task.owner),
        "integrator": asker.is_integrator,
        "decider": is_named(project.decider),
        "heir": is_named(task.record.get("offered_to", "")),
        "nameless_person": not asker.name and not asker.is_agent,
        "anyone_if_abandoned": asker.finds_it_abandoned,
        "anyone_if_ownerless": not task.owner,
        "anyone_if_ownerless_in_done": not task.owner and task.in_done,
    }
    return {role for role, holds in applies.items() if holds}


def _wrong_state(task: Task, action: Action) -> Reason:
    if task.ended:
        return why.TaskEnded(task.id, task.state)
    if not task.holds:
        return why.NotClaimed(task.id)
    return why.WrongState(task.id, task.state, action)


def _wrong_asker(task: Task, rule: Rule, asker: Asker, project: Project) -> Reason:
    if rule.by == ("integrator",):
        return why.IntegratorRequired(asker.name, project.integrator, rule.action)
    if rule.by == ("decider",):
        return why.DeciderRequired(asker.name, project.decider)
    if not task.owner:
        return why.NotClaimed(task.id)
    former = task.record.get("former")
    how_lost = former["how"] if former and asker.name and former["owner"] == asker.name else ""
    return why.OwnedByOther(asker.name, task.owner, task.id, rule.action, how_lost)
