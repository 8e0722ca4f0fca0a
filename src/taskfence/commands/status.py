"""The facts on the board."""

import time
from functools import partial
from typing import Any

from taskfence.core.hints import Hint, taskfence
from taskfence.core.tasks import Task
from taskfence.git import log, working_tree, worktrees
from taskfence.git.process import GitError
from taskfence.merging.sides import is_alone
from taskfence.messages.notices import remarks
from taskfence.store import installation, slots
from taskfence.store.drift import edits_not_in_force
from taskfence.store.ledger import remote
from taskfence.store.record import health, journal
from taskfence.store.shallow_patterns import shallow_patterns
from taskfence.store.spare_contracts import SPARE_IN_FORCE
from taskfence.store.state import State
from taskfence.tasks.context import Context
from taskfence.tasks.requests import open_requests
from taskfence.tasks.roster import roster
from taskfence.tasks.staleness import Staleness

ENDED = ("integrated", "superseded")

_COMPARING_SECONDS = 1.0
_RECENT_REFUSALS = 5
_RECENT_SECONDS = 24 * 3600


def board(context: Context) -> dict[str, Any]:
    state = State(context.checkout).sound()
    staleness = Staleness(state)
    found = _worktrees(state)
    synced = remote.last_contact(state.checkout)
    events = journal.read(context.guarded.record, since=time.time() - _RECENT_SECONDS)
    refusals = [each for each in events if each["action"] != "grant"]
    return {
        "actor": context.name or None,
        "branch": state.sources.branch,
        "integrator": state.project.integrator,
        "shared": list(state.project.shared),
        "tasks": [
            _task(task, staleness) | {"worktree": found.get(task.id)}
            for task in state.tasks.values()
        ],
        "main_checkout": state.checkout.main_root,
        "conversations": [entry.as_json() for entry in roster(context.guarded)],
        "requests": open_requests(state),
        "loans": [
            {"path": path, **loan}
            for path, loan in state.records["loans"].items()
            if state.board.borrower(path)
        ],
        "skills": [
            {"holder": holder, "skill": each["skill"], "effect": each["effect"]}
            for holder, each in state.records["selections"].items()
        ],
        "refusals": refusals[-_RECENT_REFUSALS:],
        **_conflicts(state),
        "contracts_committed": bool(state.sources.contracts_tree),
        "local": state.sources.is_local,
        "lapses": _lapses(state) + health.lapses(context.guarded.conversations),
        "not_in_force": edits_not_in_force(state),
        "shallow_patterns": shallow_patterns(state),
        "remote": state.project.remote or None,
        "synced_seconds_ago": time.time() - synced if synced and state.project.remote else None,
    }


def next_steps(facts: dict[str, Any]) -> list[Hint]:
    hints = [
        Hint(
            f"To repair the worktree of {task['id']}",
            taskfence("finish" if task["state"] in ENDED else "start", task["id"]),
        )
        for task in facts["tasks"]
        if task["worktree"] and task["worktree"]["missing"]
    ]
    if set(facts["lapses"]) - {health.BEGUN_AGAIN, health.UNREAD}:
        hints.append(Hint("To put back what is missing", taskfence("init")))
    if facts["conflicts"] or not facts["conflicts_complete"]:
        hints.append(Hint("To see all that would not merge", taskfence("conflicts")))
    if facts["remote"] and facts["synced_seconds_ago"] is None:
        hints.append(Hint("To fetch the ledger", taskfence("sync")))
    if all(task["state"] in ENDED for task in facts["tasks"]):
        hints.append(Hint("To see how to make a task", taskfence("claim", "--help")))
    return hints


def _lapses(state: State) -> list[str]:
    found = [text for text, _ in remarks(installation.lapses(state.checkout), str)]
    if installation.is_switched_off(state.checkout):
        found.append("taskfence was uninstalled from this clone, so nothing is guarded.")
    return found + [SPARE_IN_FORCE] * state.sources.is_spare


def _conflicts(state: State) -> dict[str, Any]:
    if not state.trunk or is_alone(state.checkout, state.board, state.trunk):
        return {"conflicts": [], "conflicts_complete": True}
    from taskfence.merging.survey import quick_survey

    branch = state.sources.branch
    try:
        survey = quick_survey(state.checkout, state.board, branch, state.trunk, _COMPARING_SECONDS)
    except GitError:  # A damaged worktree must not hide the board. `conflicts` says what is wrong.
        return {"conflicts": [], "conflicts_complete": False}
    return {
        "conflicts": [each.as_json() for each in survey.conflicts],
        "conflicts_complete": survey.is_complete,
    }


def _task(task: Task, staleness: Staleness) -> dict[str, Any]:
    return {
        "id": task.id,
        "owner": task.owner or None,
        "state": task.state,
        "stale": staleness.is_stale(task),
        "last_seen": (staleness.last_seen(task) if task.holds else 0) or None,
        "paths": list(task.terms.exclusive_paths),
        "experiment": task.terms.experiment or None,
        "depends_on": list(task.terms.depends_on),
        "offered_to": (task.record.get("offered_to") if task.holds else "") or None,
        "escalation": task.record.get("escalation"),
    }


def _worktrees(state: State) -> dict[str, dict[str, Any]]:
    """By task."""
    clone = state.sources.clone
    bound = {task.id: task for task in state.tasks.values() if task.worktree_name(clone)}
    if not bound:
        return {}
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(4) as pool:
        return dict(zip(bound, pool.map(partial(_worktree, state), bound.values()), strict=True))


def _worktree(state: State, task: Task) -> dict[str, Any]:
    worktree = state.worktree_of(task)
    if worktree is None:
        path = task.record["worktrees"][state.sources.clone]["path"]
        return {
            "path": path,
            "missing": True,
            "dirty": False,
            "ahead": 0,
            "in_use": False,
            "ports": {},
        }
    return {
        "path": worktree.root,
        "short_path": worktree.root.removeprefix(state.checkout.main_root + "/"),
        "missing": False,
        "dirty": bool(working_tree.dirty_paths(worktree.git)),
        "ahead": log.commits_ahead(worktree.git, state.trunk) if state.trunk else 0,
        "in_use": worktrees.is_in_use(worktree, worktree.name),
        "ports": slots.chosen_ports(worktree, state.board),
    }
