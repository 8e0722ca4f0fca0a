"""The handoff gate: may another tool go on from a delivery?

A fact that is left out counts against the handoff.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from typing import NamedTuple

INTEGRATED = "integrated_snapshot_ready"
VERIFIED = "available_and_verified"
EXTERNAL_ACTION = "execute_external_action"


@dataclass(frozen=True)
class ProjectContract:
    project_id: str = ""
    contract_version: str = ""
    objective: str = ""
    scope_defined: bool = False
    forbidden_actions_defined: bool = False
    decision_owner: str = ""


@dataclass(frozen=True)
class ToolFacts:
    tool: str = ""
    profile_version: str = ""
    current: bool = False


@dataclass(frozen=True)
class InputSnapshot:
    snapshot_id: str = ""
    input_version: str = ""
    contract_version: str = ""


@dataclass(frozen=True)
class TaskContract:
    task_ref: str = ""
    input_snapshot_id: str = ""
    input_version: str = ""
    exclusive_paths_available: bool = False
    single_integration_owner: bool = False
    acceptance_checks_defined: bool = False
    stop_conditions_defined: bool = False


@dataclass(frozen=True)
class PackageFacts:
    status: str = ""
    task_ref: str = ""
    input_snapshot_id: str = ""
    input_version: str = ""
    integration_status: str = ""
    integrated_snapshot_id: str = ""


@dataclass(frozen=True)
class Capability:
    capability: str = ""
    required: bool = False
    target_tool_status: str = ""


@dataclass(frozen=True)
class ConflictFacts:
    impact: str = ""
    resolution: str = ""


@dataclass(frozen=True)
class EvidenceFacts:
    passed: bool = False
    current: bool = False
    scope: str = ""
    integrated_snapshot_id: str = ""


@dataclass(frozen=True)
class ContextRead:
    completed: bool = False
    required_artifacts_available: bool = False


@dataclass(frozen=True)
class NextTask:
    objective_defined: bool = False
    input_defined: bool = False
    output_defined: bool = False
    acceptance_defined: bool = False
    stop_conditions_defined: bool = False


@dataclass(frozen=True)
class ResumeRequest:
    requested_action: str = ""
    context_read_protocol: ContextRead = ContextRead()
    next_task: NextTask = NextTask()


@dataclass(frozen=True)
class Facts:
    shared_project_contract: ProjectContract = ProjectContract()
    source_tool_profile: ToolFacts = ToolFacts()
    target_tool_profile: ToolFacts = ToolFacts()
    input_snapshot: InputSnapshot = InputSnapshot()
    task_contract: TaskContract = TaskContract()
    handoff_package: PackageFacts | None = None
    capability_differences: Sequence[Capability] | None = None
    state_conflicts: Sequence[ConflictFacts] | None = None
    validation_evidence: EvidenceFacts = EvidenceFacts()
    resume_request: ResumeRequest = ResumeRequest()

    @property
    def package(self) -> PackageFacts:
        return self.handoff_package or PackageFacts()


@dataclass(frozen=True)
class Verdict:
    status: str
    code: str
    task_ref: str | None
    next: str
    execution_performed: bool = False


def _all_set(*values: object) -> bool:
    return all(value.strip() if isinstance(value, str) else value for value in values)


def _same(*values: str) -> bool:
    return _all_set(*values) and len(set(values)) == 1


def _profiles_exist(facts: Facts) -> bool:
    profiles = (facts.source_tool_profile, facts.target_tool_profile)
    return all(_all_set(profile.tool, profile.profile_version) for profile in profiles)


def _capabilities_verified(facts: Facts) -> bool:
    return facts.capability_differences is not None and all(
        capability.target_tool_status == VERIFIED
        for capability in facts.capability_differences
        if capability.required
    )


def _task_complete(facts: Facts) -> bool:
    task = facts.task_contract
    return _all_set(task.task_ref, task.acceptance_checks_defined, task.stop_conditions_defined)


def _paths_free(facts: Facts) -> bool:
    task = facts.task_contract
    return task.exclusive_paths_available and task.single_integration_owner


def _blocking(facts: Facts) -> set[str]:
    """How each blocking conflict stands."""
    if facts.state_conflicts is None:
        return {"unknown"}
    return {item.resolution for item in facts.state_conflicts if item.impact == "blocking"}


def _same_input(facts: Facts) -> bool:
    snapshot, task, package = facts.input_snapshot, facts.task_contract, facts.package
    return (
        _same(snapshot.contract_version, facts.shared_project_contract.contract_version)
        and _same(snapshot.snapshot_id, task.input_snapshot_id, package.input_snapshot_id)
        and _same(snapshot.input_version, task.input_version, package.input_version)
        and _same(task.task_ref, package.task_ref)
    )


def _evidence_fresh(facts: Facts) -> bool:
    evidence = facts.validation_evidence
    same_tip = _same(evidence.integrated_snapshot_id, facts.package.integrated_snapshot_id)
    return evidence.current and evidence.scope == "repository" and same_tip


class _Rule(NamedTuple):
    holds: Callable[[Facts], bool]
    status: str
    code: str
    next: str


# fmt: off
_RULES = (
    _Rule(lambda f: _all_set(*astuple(f.shared_project_contract)),
          "needs_context", "shared_project_contract_incomplete",
          "complete_shared_project_contract"),
    _Rule(lambda f: _all_set(*astuple(f.resume_request.context_read_protocol)),
          "needs_context", "context_read_protocol_incomplete", "complete_context_read_protocol"),
    _Rule(_profiles_exist,
          "needs_context", "tool_adapter_profile_missing", "provide_tool_adapter_profiles"),
    _Rule(lambda f: f.source_tool_profile.current,
          "capability_review_required", "source_tool_profile_stale", "refresh_source_tool_profile"),
    _Rule(lambda f: f.target_tool_profile.current,
          "capability_review_required", "target_tool_profile_stale", "refresh_target_tool_profile"),
    _Rule(_capabilities_verified,
          "capability_review_required", "required_capability_not_verified",
          "review_target_tool_capability"),
    _Rule(_task_complete,
          "needs_context", "task_contract_incomplete", "complete_task_contract"),
    _Rule(_paths_free,
          "state_conflict", "exclusive_path_conflict", "resolve_task_ownership"),
    _Rule(lambda f: "human_decision_required" not in _blocking(f),
          "human_decision_required", "state_conflict_requires_human_decision",
          "request_decision_owner_resolution"),
    _Rule(lambda f: _blocking(f) <= {"resolved_from_evidence"},
          "state_conflict", "blocking_state_conflict", "resolve_state_conflict"),
    _Rule(lambda f: f.handoff_package is not None,
          "needs_context", "handoff_package_missing", "provide_handoff_package"),
    _Rule(lambda f: f.package.status == "delivered",
          "integration_required", "handoff_package_not_delivered", "deliver_handoff_package"),
    _Rule(lambda f: f.package.integration_status == INTEGRATED,
          "integration_required", "integrated_snapshot_not_ready", "complete_integration_gate"),
    _Rule(_same_input,
          "validation_required", "input_snapshot_drift", "refresh_handoff_input"),
    _Rule(lambda f: f.validation_evidence.passed,
          "validation_required", "repository_validation_failed", "rerun_repository_validation"),
    _Rule(_evidence_fresh,
          "validation_required", "validation_evidence_stale", "refresh_validation_evidence"),
    _Rule(lambda f: _all_set(*astuple(f.resume_request.next_task)),
          "needs_context", "next_task_incomplete", "complete_next_task_contract"),
    _Rule(lambda f: f.resume_request.requested_action != EXTERNAL_ACTION,
          "human_decision_required", "external_execution_requires_human_decision",
          "request_human_integration"),
)
# fmt: on


def assess(facts: Facts) -> Verdict:
    task_ref = facts.task_contract.task_ref or facts.package.task_ref or None
    for rule in _RULES:
        if not rule.holds(facts):
            return Verdict(rule.status, rule.code, task_ref, rule.next)
    return Verdict("ready_to_resume", "cross_tool_handoff_ready", task_ref, "claim_next_task")
