"""Contracts as plain values, after parsing."""

import json
import re
from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter

from taskfence.core.merge_rules import RUN, MergeRule
from taskfence.core.text import did_you_mean
from taskfence.core.value import Value

MANUAL_PREFIX = "manual:"
READ_ONLY_EFFECT = "read-only"
TASK_ID_RULE = "letters, digits, '.', '_' and '-', at most 100, starting with a letter or digit"

_TASK_ID = re.compile(r"(?!.*\.\.)[^\W_][\w.-]{0,99}(?<!\.)(?<!\.lock)")


class Project(Value):
    integrator: str = ""
    branch: str = "main"
    shared: tuple[str, ...] = ()
    unowned: str = "allow"
    validate: tuple[str, ...] = ()
    setup: tuple[str, ...] = ()
    teardown: tuple[str, ...] = ()
    ports: tuple[str, ...] = ()
    confine: bool = False
    objective: str = ""
    forbidden: tuple[str, ...] = ()
    decision_owner: str = ""
    context: tuple[str, ...] = ()
    stale_after: float = 2 * 3600
    profile_ttl: float = 7 * 86400
    check_timeout: float = 30 * 60
    holds: bool = True
    hold_for: float = 60
    keep_saves: float = 7 * 86400
    worktrees: str = ".worktrees"
    disposable: tuple[str, ...] = ("**/__pycache__/",)
    remote: str = ""
    people: Mapping[str, tuple[str, ...]] = {}
    capabilities: Mapping[str, str] = {}
    defaults: Mapping[str, tuple[str, ...]] = {}
    merge: Mapping[str, str | Mapping[str, str]] = {}

    @property
    def decider(self) -> str:
        return self.decision_owner or self.integrator

    @property
    def merge_rules(self) -> list[MergeRule]:
        return [
            MergeRule(pattern, how) if isinstance(how, str) else MergeRule(pattern, RUN, how[RUN])
            for pattern, how in self.merge.items()
        ]


class Terms(Value):
    """What a task's contract says, whether it is a file or came from flags."""

    owner: str = ""
    objective: str = ""
    exclusive_paths: tuple[str, ...] = ()
    acceptance: tuple[str, ...] = ()
    stop_conditions: tuple[str, ...] = ()
    requested_shared_writes: tuple[str, ...] = ()
    depends_on: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    requires: tuple[str, ...] = ()
    experiment: str = ""


class Skill(Value):
    task_kind: str = ""
    description: str = ""
    allowed_scopes: tuple[str, ...] = ()
    allowed_effects: tuple[str, ...] = (READ_ONLY_EFFECT,)
    required_inputs: tuple[str, ...] = ()
    preconditions: Mapping[str, Mapping[str, str]] = {}
    required_evidence: tuple[str, ...] = ()


def is_task_id(text: str) -> bool:
    """An id names a file, a folder and a branch, so it must be fit for all three."""
    return _TASK_ID.fullmatch(text) is not None


def with_defaults(terms: Terms, project: Project) -> Terms:
    if terms.acceptance and terms.stop_conditions:
        return terms
    return terms.replace(
        acceptance=terms.acceptance or project.defaults.get("acceptance", ()),
        stop_conditions=terms.stop_conditions or project.defaults.get("stop_conditions", ()),
    )


def contract_version(project: Project, terms: Terms) -> str:
    """Changes when what a delivery was asked to do, or was allowed to touch, changes.

    Packages store it, so what goes into it is part of the stored format.
    """
    import hashlib  # It loads OpenSSL, which most commands can do without.

    rules = [
        project.integrator,
        project.shared,
        project.unowned,
        project.objective,
        project.forbidden,
        *([sorted(project.merge)] if project.merge else []),
    ]
    task = [
        terms.objective,
        terms.exclusive_paths,
        terms.acceptance,
        terms.stop_conditions,
        terms.outputs,
    ]
    return hashlib.sha256(json.dumps([rules, task]).encode()).hexdigest()[:16]


def dependency_faults(tasks: Mapping[str, Terms], known: set[str]) -> dict[str, str]:
    """What is wrong with `depends_on`, by task: an id outside `known`, or a cycle."""
    faults: dict[str, str] = {}
    tasks = {task: terms for task, terms in tasks.items() if terms.depends_on}
    for task, terms in tasks.items():
        if unknown := [name for name in terms.depends_on if name not in known]:
            suggestion = "" if faults else did_you_mean(unknown[0], known - {task})
            faults[task] = f"there is no task {unknown[0]}.{suggestion}"
    try:
        TopologicalSorter({task: terms.depends_on for task, terms in tasks.items()}).prepare()
    except CycleError as error:
        cycle = error.args[1][::-1]
        faults |= dict.fromkeys(cycle, f"a cycle, {' -> '.join(cycle)}; remove one of its steps.")
    return faults
