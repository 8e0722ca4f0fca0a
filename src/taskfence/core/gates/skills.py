"""The skill gate: does this skill's contract fit the job?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Contract:
    id: str
    task_kind: str = ""
    allowed_scopes: Sequence[str] = ()
    allowed_effects: Sequence[str] = ()
    required_inputs: Sequence[str] = ()
    required_preconditions: Sequence[str] = ()
    required_evidence: Sequence[str] = ()

    def __post_init__(self) -> None:
        if not self.id.strip():
            raise ValueError("the contract's id is blank")


@dataclass(frozen=True)
class Job:
    kind: str = ""
    scope: str = ""
    requested_effect: str = ""
    inputs: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Facts:
    contract: Contract
    task: Job
    preconditions: Mapping[str, object]
    evidence: Sequence[str]


@dataclass(frozen=True)
class Verdict:
    status: str
    phase: str
    contract_id: str
    reasons: Sequence[str] = ()
    missing: Sequence[str] = ()
    effects: Sequence[str] = ()


def assess(facts: Facts) -> Verdict:
    contract, job = facts.contract, facts.task

    def stopped(
        status: str, phase: str, missing: Sequence[str] = (), effects: Sequence[str] = ()
    ) -> Verdict:
        return Verdict(status, phase, contract.id, [phase], missing, effects)

    if job.kind != contract.task_kind or job.scope not in contract.allowed_scopes:
        return stopped("not_applicable", "scope_not_supported")
    if job.requested_effect not in contract.allowed_effects:
        effects = [job.requested_effect]
        return stopped("requires_approval", "effect_outside_default_boundary", effects=effects)
    given = [name for name, value in job.inputs.items() if _has_value(value)]
    met = [name for name, value in facts.preconditions.items() if value is True]
    for phase, required, present in (
        ("missing_required_inputs", contract.required_inputs, given),
        ("missing_preconditions", contract.required_preconditions, met),
        ("missing_selection_evidence", contract.required_evidence, facts.evidence),
    ):
        if missing := [name for name in required if name not in present]:
            return stopped("blocked", phase, missing)
    return Verdict("selected", "ready_for_read_only_review", contract.id)


def _has_value(value: object) -> bool:
    """Zero and false are values; nothing, blank text and an empty list are not."""
    return bool(value.strip()) if isinstance(value, str) else value not in (None, [])
