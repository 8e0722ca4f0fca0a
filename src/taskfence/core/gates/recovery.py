"""The recovery gate: do the records allow work on a task?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

COMPLETE = "complete"


@dataclass(frozen=True)
class Artifact:
    present: bool = False


@dataclass(frozen=True)
class Facts:
    """`current_state` and `progress` are two independent records of how far each task is."""

    next_phase: str
    current_state: Mapping[str, object]
    progress: Mapping[str, object]
    artifacts: Mapping[str, Artifact]
    history_summary: Mapping[str, object] = field(default_factory=dict)
    task: str = "outline"
    prerequisites: Sequence[str] = ("research",)

    def __post_init__(self) -> None:
        for name in self.prerequisites:
            if name not in self.artifacts:
                raise ValueError(f"artifacts.{name} is missing")


@dataclass(frozen=True)
class Verdict:
    state: str
    phase: str
    task: str
    required_inputs: Sequence[str]
    evidence: Sequence[str]
    missing: Sequence[str] = ()
    conflicts: Sequence[str] = ()


def assess(facts: Facts) -> Verdict:
    task = facts.task
    inputs = ["currentState", "progress", *(f"artifacts.{name}" for name in facts.prerequisites)]
    evidence = [
        f"{record}.{name}={values.get(name)}"
        for name in (*facts.prerequisites, task)
        for record, values in (("currentState", facts.current_state), ("progress", facts.progress))
    ]

    def conflict(*records: str) -> Verdict:
        return Verdict("blocked", "state_conflict", task, inputs, evidence, conflicts=records)

    if facts.next_phase != task:
        return conflict("currentState.nextPhase")
    if missing := [f"artifacts.{name}" for name in unmet(facts)]:
        return Verdict("blocked", "missing_prerequisite", task, inputs, evidence, missing)
    recorded = facts.current_state.get(task)
    if recorded != facts.progress.get(task):
        return conflict(f"currentState.{task}", f"progress.{task}")
    if facts.history_summary.get(task) == COMPLETE and recorded != COMPLETE:
        return conflict(f"historySummary.{task}", f"currentState.{task}")
    return Verdict("ready", "task_claimable", task, inputs, evidence)


def unmet(facts: Facts) -> list[str]:
    """A prerequisite is met when both records call it complete and its artifact is present."""
    return [
        name
        for name in facts.prerequisites
        if not facts.current_state.get(name) == facts.progress.get(name) == COMPLETE
        or not facts.artifacts[name].present
    ]
