"""The real facts behind the handoff gate's question."""

import os
import time
from dataclasses import dataclass, replace
from functools import cached_property

from taskfence.core.contracts import contract_version
from taskfence.core.gates import handoff
from taskfence.core.gates.isolation import Candidate
from taskfence.core.records import Package
from taskfence.core.tasks import Task
from taskfence.store.state import State
from taskfence.tasks import branches, validation
from taskfence.tasks.prerequisites import unmet_prerequisites


@dataclass
class Situation:
    """May `tool`, used by `asker`, go on from `task`? `next_id` overrides the delivery's choice."""

    state: State
    task: Task
    tool: str
    asker: str
    next_id: str
    external: bool

    @property
    def package(self) -> Package | None:
        return self.task.record.get("package")

    @property
    def source_tool(self) -> str:
        """A delivery that names no tool makes no demand on one."""
        return (self.package and self.package["tool"]) or self.tool

    @cached_property
    def following(self) -> Task | None:
        if self.next_id:
            return self.state.task(self.next_id)
        return self.state.tasks.get((self.package and self.package["next"]) or "")

    @cached_property
    def missing_context(self) -> list[str]:
        return [path for path in self.state.project.context if not self.state.trunk_has(path)]

    @cached_property
    def escalated(self) -> list[Task]:
        tasks = filter(None, (self.task, self.following))
        return [task for task in tasks if "escalation" in task.record]

    @cached_property
    def unmet(self) -> list[str]:
        return unmet_prerequisites(self.state, self.following) if self.following else []

    @cached_property
    def rival(self) -> Candidate | None:
        """Somebody else's claim on the next task's paths."""
        task = self.following
        if task is None or task.ended:
            return None
        is_offered = task.record.get("offered_to") == self.asker
        if task.holds and not is_offered and task.owner not in (self.asker, task.terms.owner):
            return Candidate.of(task.id, task.owner, task.terms)
        candidate = Candidate.of(task.id, task.owner or self.asker or "the next tool", task.terms)
        clashes = self.state.isolation_gate(without=self.task.id).clashes(candidate)
        return next((rival for rival, _path in clashes), None)

    def facts(self) -> handoff.Facts:
        version = contract_version(self.state.project, self.task.terms)
        base = self.package["base"] if self.package else ""
        delivered_under = self.package["contract_version"] if self.package else ""
        escalation = handoff.Conflict("blocking", "human_decision_required")
        return handoff.Facts(
            shared_project_contract=self._project_contract(version),
            source_tool_profile=self._profile(self.source_tool, must_be_local=False),
            target_tool_profile=self._profile(self.tool, must_be_local=True),
            input_snapshot=handoff.InputSnapshot(base, delivered_under, delivered_under),
            task_contract=self._task_contract(base, version),
            handoff_package=self._package(),
            capability_differences=self.capabilities(),
            state_conflicts=[escalation] * len(self.escalated),
            validation_evidence=self._evidence(),
            resume_request=self._request(),
        )

    def capabilities(self) -> list[handoff.Capability]:
        profile = self.state.records["tools"].get(self.tool)
        probed = profile["capabilities"] if profile else {}
        statuses = {True: handoff.VERIFIED, False: "unavailable", None: "unknown"}
        required = self.following.terms.requires if self.following else ()
        return [
            handoff.Capability(name, name in required, statuses[probed.get(name)])
            for name in dict.fromkeys([*probed, *required])
        ]

    def _project_contract(self, version: str) -> handoff.ProjectContract:
        project = self.state.project
        return handoff.ProjectContract(
            project_id=os.path.basename(self.state.checkout.main_root),
            contract_version=version,
            objective=project.objective,
            scope_defined=any(task.terms.exclusive_paths for task in self.state.tasks.values()),
            forbidden_actions_defined=bool(project.forbidden),
            decision_owner=project.decider,
        )

    def _task_contract(self, base: str, version: str) -> handoff.TaskContract:
        return handoff.TaskContract(
            task_ref=self.task.id,
            input_snapshot_id=base,
            input_version=version,
            exclusive_paths_available=self.rival is None,
            single_integration_owner=bool(self.state.project.integrator),
            acceptance_checks_defined=bool(self.task.terms.acceptance),
            stop_conditions_defined=bool(self.task.terms.stop_conditions),
        )

    def _request(self) -> handoff.ResumeRequest:
        return handoff.ResumeRequest(
            requested_action=handoff.EXTERNAL_ACTION if self.external else "claim_next_task",
            context_read_protocol=handoff.ContextRead(
                completed=bool(self.state.trunk),
                required_artifacts_available=not self.missing_context,
            ),
            next_task=self._next_task(),
        )

    def _next_task(self) -> handoff.NextTask:
        if self.following is None or self.following.ended:
            return handoff.NextTask()
        terms = self.following.terms
        return handoff.NextTask(
            objective_defined=bool(terms.objective),
            input_defined=not self.unmet,
            output_defined=bool(terms.exclusive_paths),
            acceptance_defined=bool(terms.acceptance),
            stop_conditions_defined=bool(terms.stop_conditions),
        )

    def _profile(self, tool: str, must_be_local: bool) -> handoff.ToolProfile:
        profile = self.state.records["tools"].get(tool)
        if profile is None:
            return handoff.ToolProfile()
        expires = min(profile["expires"], profile["at"] + self.state.project.profile_ttl)
        counts_here = not must_be_local or profile["clone"] == self.state.sources.clone
        return handoff.ToolProfile(tool, profile["version"], counts_here and time.time() < expires)

    def _package(self) -> handoff.Package | None:
        if self.package is None:
            return None
        status = "superseded" if self.task.state == "superseded" else self.package["status"]
        package = handoff.Package(
            status, self.package["task"], self.package["base"], self.package["contract_version"]
        )
        if not branches.trunk_contains(self.state, self.task):
            return package
        return replace(
            package, integration_status=handoff.INTEGRATED, integrated_snapshot_id=self.state.trunk
        )

    def _evidence(self) -> handoff.Evidence:
        evidence = self.state.records["evidence"].get(validation.SCOPE)
        if evidence is None or not validation.has_commands(self.state):
            return handoff.Evidence()
        current = evidence["commit"] == self.state.trunk
        return handoff.Evidence(evidence["passed"], current, validation.SCOPE, evidence["commit"])
