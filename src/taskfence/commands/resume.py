"""`resume`: may another tool go on from a delivery? It changes nothing.

`_Question` gathers the facts for the handoff gate, and `_HINTS` has the way out of each refusal.
"""

import os
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from taskfence.core import layout
from taskfence.core.contracts import contract_version
from taskfence.core.gates import handoff
from taskfence.core.gates.isolation import Candidate
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.reasons import Reason
from taskfence.core.records import Package
from taskfence.core.tasks import Task
from taskfence.core.text import listed, paragraphs, printable
from taskfence.errors import refused
from taskfence.git import history
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.tasks import branches, checks
from taskfence.tasks.context import Context, decide_argv
from taskfence.tasks.prerequisites import unmet_prerequisites

_VALIDATE = taskfence("validate")
_EDITOR = ("sh", "-c", '${EDITOR:-vi} "$1"', "sh")


def resume(context: Context, task_id: str, tool: str, next_id: str, external: bool) -> Outcome:
    state = State(context.checkout).sound()
    question = _Question(state, state.task(task_id), tool, context.name, next_id, external)
    verdict, next_task = handoff.assess(question.facts()), question.next_task
    data = asdict(verdict) | {"next_task": next_task.id if next_task else None}
    del data["status"]
    if verdict.status != "ready_to_resume":
        hint = _HINTS[verdict.code](question)
        data["advice"] = with_hints("", [hint])
        cause = f"{printable(tool)} may not go on from {question.task.id}."
        text = f"{verdict.status} ({verdict.code}): {cause}"
        raise refused(Reason(verdict.code, text, verdict.status, data), hint)
    text, read, claim = _introduction(question)
    data |= {"advice": with_hints(text, [claim]), "read": read}
    return Outcome(verdict.status, f"{verdict.status} ({verdict.code}): {text}", data, [claim])


@dataclass
class _Question:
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
        """The tool that delivered, or the asking one if the delivery names none."""
        return (self.package and self.package["tool"]) or self.tool

    @cached_property
    def next_task(self) -> Task | None:
        if self.next_id:
            return self.state.task(self.next_id)
        return self.state.tasks.get((self.package and self.package["next"]) or "")

    @cached_property
    def missing_context(self) -> list[str]:
        return [path for path in self.state.project.context if not self.state.trunk_has(path)]

    @cached_property
    def escalated(self) -> list[Task]:
        tasks = filter(None, (self.task, self.next_task))
        return [task for task in tasks if "escalation" in task.record]

    @cached_property
    def unmet(self) -> list[str]:
        return unmet_prerequisites(self.state, self.next_task) if self.next_task else []

    @cached_property
    def rival(self) -> Candidate | None:
        """Somebody else's claim on the next task's paths."""
        task = self.next_task
        if task is None or task.ended:
            return None
        is_offered = task.record.get("offered_to") == self.asker
        if task.holds and not is_offered and task.owner not in (self.asker, task.terms.owner):
            return Candidate.of(task.id, task.owner, task.terms)
        candidate = Candidate.of(task.id, task.owner or self.asker or "the next tool", task.terms)
        clashes = self.state.isolation_gate(only_for=candidate).clashes(candidate)
        return next((rival for rival, _path in clashes), None)

    def facts(self) -> handoff.Facts:
        version = contract_version(self.state.project, self.task.terms)
        base = self.package["base"] if self.package else ""
        delivered_under = self.package["contract_version"] if self.package else ""
        escalation = handoff.ConflictFacts("blocking", "human_decision_required")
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
        required = self.next_task.terms.requires if self.next_task else ()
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
            next_task=self._next_task_terms(),
        )

    def _next_task_terms(self) -> handoff.NextTask:
        if self.next_task is None or self.next_task.ended:
            return handoff.NextTask()
        terms = self.next_task.terms
        return handoff.NextTask(
            objective_defined=bool(terms.objective),
            input_defined=not self.unmet,
            output_defined=bool(terms.exclusive_paths),
            acceptance_defined=bool(terms.acceptance),
            stop_conditions_defined=bool(terms.stop_conditions),
        )

    def _profile(self, tool: str, must_be_local: bool) -> handoff.ToolFacts:
        profile = self.state.records["tools"].get(tool)
        if profile is None:
            return handoff.ToolFacts()
        expires = min(profile["expires"], profile["at"] + self.state.project.profile_ttl)
        counts_here = not must_be_local or profile["clone"] == self.state.sources.clone
        return handoff.ToolFacts(tool, profile["version"], counts_here and time.time() < expires)

    def _package(self) -> handoff.PackageFacts | None:
        if self.package is None:
            return None
        status = "superseded" if self.task.state == "superseded" else self.package["status"]
        package = handoff.PackageFacts(
            status, self.package["task"], self.package["base"], self.package["contract_version"]
        )
        if not branches.trunk_contains(self.state, self.task):
            return package
        return replace(
            package, integration_status=handoff.INTEGRATED, integrated_snapshot_id=self.state.trunk
        )

    def _evidence(self) -> handoff.EvidenceFacts:
        evidence = self.state.records["evidence"].get(checks.VALIDATION_SCOPE)
        if evidence is None or not checks.can_validate(self.state):
            return handoff.EvidenceFacts()
        current = evidence["commit"] == self.state.trunk
        return handoff.EvidenceFacts(
            evidence["passed"], current, checks.VALIDATION_SCOPE, evidence["commit"]
        )


def _introduction(question: _Question) -> tuple[str, list[str], Hint]:
    """For a tool that may go on: what to tell it, the files to read, and its first command."""
    state, next_task, package = question.state, question.next_task, question.package
    assert next_task is not None and package is not None
    contracts = [
        _contract_file(question, task) for task in (question.task, next_task) if task.committed
    ]
    files = history.files_at(state.git, state.trunk)
    present = [path for path in package["changed_paths"] if path in files]
    read = list(dict.fromkeys([*state.project.context, *contracts, *present]))
    manual = [check["command"] for check in package["checks"] if check["result"] == "not_run"]
    text = paragraphs(
        f"{question.tool} may go on from {question.task.id} to {next_task.id}: "
        f"{next_task.terms.objective}",
        f"Note from {package['owner']}: {package['note']}" if package["note"] else "",
        f"Not run: {listed(manual)}" if manual else "",
        f"Read first: {listed(read, 20)}",
    )
    claimant = next_task.record.get("offered_to") or next_task.owner
    then = f"Then {claimant}, whose task it is, runs" if claimant else "Then"
    return text, read, Hint(then, taskfence("claim", next_task.id))


def _project_incomplete(question: _Question) -> Hint:
    if lacking := _lacking(question.state.project, "objective", "forbidden"):
        return _edit(question, f"The project has no {lacking}", layout.PROJECT_FILE)
    return _contract_incomplete(question, question.task, "exclusive_paths")


def _contract_incomplete(question: _Question, task: Task, *keys: str) -> Hint:
    fault = f"Task {task.id} has no {_lacking(task.terms, *keys)}"
    if not task.committed:
        fault += ", which takes a contract with all its terms in place of the flags"
    return _edit(question, fault, _contract_file(question, task))


def _context_missing(question: _Question) -> Hint:
    missing = question.missing_context or [layout.PROJECT_FILE]
    branch = question.state.sources.branch
    fault = f"{branch} lacks {listed(missing)}, which a newcomer must read"
    return _edit(question, fault, missing[0])


def _profile_missing(question: _Question) -> Hint:
    tools = dict.fromkeys((question.source_tool, question.tool))
    missing = [tool for tool in tools if tool not in question.state.records["tools"]]
    return _probe(f"There is no profile of {listed(missing)}. Where it is installed, run", *missing)


def _source_profile_stale(question: _Question) -> Hint:
    why = f"The profile of {question.source_tool} has expired. Where it is installed, run"
    return _probe(why, question.source_tool)


def _target_profile_stale(question: _Question) -> Hint:
    why = f"The profile of {question.tool} has expired, or is another machine's. To renew it"
    return _probe(why, question.tool)


def _capability_unverified(question: _Question) -> Hint:
    required = (each for each in question.capabilities() if each.required)
    names = [each.capability for each in required if each.target_tool_status != handoff.VERIFIED]
    if unknown := [name for name in names if name not in question.state.project.capabilities]:
        fault = f"`capabilities` has no probe for {listed(unknown)}"
        probe = taskfence("tool", "probe", question.tool)
        return _edit(question, fault, layout.PROJECT_FILE, probe)
    why = f"The next task requires {listed(names)}, which no probe has shown. Provide it, then"
    return _probe(why, question.tool)


def _task_incomplete(question: _Question) -> Hint:
    return _contract_incomplete(question, question.task, "acceptance", "stop_conditions")


def _paths_taken(question: _Question) -> Hint:
    assert question.rival is not None
    holder = f"{question.rival.owner} holds the next task's paths, in task {question.rival.id}"
    release = taskfence("release", question.rival.id)
    return Hint(f"{holder}. They, or the integrator, can run", release)


def _undecided(question: _Question) -> Hint:
    task = question.escalated[0]
    fault = f"Task {task.id} is escalated ({task.record['escalation']['text']})"
    return Hint(f"{fault}. {question.state.project.decider} answers with", decide_argv(task.id))


def _needs_delivery(question: _Question, fault: str) -> Hint:
    task = question.task
    if winner := task.record.get("superseded_by"):
        why = f"{winner} superseded task {task.id}. Go on from that"
        return Hint(why, _resume_argv(question, winner))
    deliver = taskfence("deliver", task.id)
    if task.state == "open":
        claim = taskfence("claim", task.id)
        return Hint(f"{fault}, and nobody holds the task. Run", claim, deliver)
    return Hint(f"{fault}. {task.owner or 'Anyone'} runs", deliver)


def _package_missing(question: _Question) -> Hint:
    return _needs_delivery(question, "There is no package")


def _package_unfinished(question: _Question) -> Hint:
    return _needs_delivery(question, "The package is a draft, or was blocked")


def _not_integrated(question: _Question) -> Hint:
    task = question.task
    if task.ended:
        why = f"Its work is no longer on {question.state.sources.branch}. To see why"
        return Hint(why, taskfence("recover", task.id))
    if task.state != "delivered":
        return _needs_delivery(question, "The task has changed hands since its delivery")
    why = f"The delivery is not integrated. {question.state.project.integrator} runs"
    return Hint(why, taskfence("integrate", task.id))


def _drifted(question: _Question) -> Hint:
    why = "The contract has changed since the delivery. To check the work against it as it is now"
    return Hint(why, taskfence("deliver", question.task.id), _VALIDATE)


def _not_validated(question: _Question) -> Hint:
    if not checks.can_validate(question.state):
        return _edit(
            question, "The project has no `validate` commands", layout.PROJECT_FILE, _VALIDATE
        )
    why = f"{question.state.sources.branch} has not passed validation at its present tip. Run"
    return Hint(why, _VALIDATE)


def _next_incomplete(question: _Question) -> Hint:
    task = question.next_task
    if task is None or task.ended:
        return _no_next_task(question)
    if question.unmet:
        why = f"Task {task.id} also needs {listed(question.unmet)}. To see more"
        return Hint(why, taskfence("recover", task.id))
    keys = ("objective", "exclusive_paths", "acceptance", "stop_conditions")
    return _contract_incomplete(question, task, *keys)


def _no_next_task(question: _Question) -> Hint:
    live = [task for task in question.state.tasks.values() if not task.ended]
    if not live:
        then = _resume_argv(question, next_id="next")
        return _edit(question, "There is no task to go on to", layout.task_file("next"), then)
    done, named = question.task, question.next_task
    likeliest = min(live, key=lambda task: (done.id not in task.terms.depends_on, task.holds))
    fault = f"Task {named.id} has ended" if named else "No next task is named"
    return Hint(f"{fault}. Name one, such as", _resume_argv(question, next_id=likeliest.id))


def _external(question: _Question) -> Hint:
    why = f"Acting outside the repository is for {question.state.project.decider} to do"
    return Hint(f"{why}. For work inside it", _resume_argv(question))


def _edit(question: _Question, fault: str, file: str, *then: tuple[str, ...]) -> Hint:
    """An edit counts only once it is committed on the integration branch."""
    root, switch = branches.trunk_checkout(question.state)
    return Hint(
        f"{fault}. The integrator adds that, on {question.state.sources.branch}",
        *switch,
        (*_EDITOR, f"{root}/{file}"),
        ("git", "-C", root, "add", file),
        ("git", "-C", root, "commit", "-m", "Prepare the handoff", file),
        *then,
    )


def _probe(why: str, *tools: str) -> Hint:
    return Hint(why, *(taskfence("tool", "probe", tool) for tool in tools))


def _resume_argv(question: _Question, task_id: str = "", next_id: str = "") -> tuple[str, ...]:
    next_task = next_id or question.next_id
    flags = ("--tool", question.tool, *(("--next", next_task) if next_task else ()))
    return taskfence("resume", task_id or question.task.id, *flags)


def _contract_file(question: _Question, task: Task) -> str:
    if task.in_done:
        return layout.done_file(task.id)
    return question.state.contracts.paths.get(task.id, layout.task_file(task.id))


def _lacking(terms: object, *keys: str) -> str:
    return " and no ".join(key for key in keys if not getattr(terms, key))


_HINTS: dict[str, Callable[[_Question], Hint]] = {
    "shared_project_contract_incomplete": _project_incomplete,
    "context_read_protocol_incomplete": _context_missing,
    "tool_adapter_profile_missing": _profile_missing,
    "source_tool_profile_stale": _source_profile_stale,
    "target_tool_profile_stale": _target_profile_stale,
    "required_capability_not_verified": _capability_unverified,
    "task_contract_incomplete": _task_incomplete,
    "exclusive_path_conflict": _paths_taken,
    "state_conflict_requires_human_decision": _undecided,
    "handoff_package_missing": _package_missing,
    "handoff_package_not_delivered": _package_unfinished,
    "integrated_snapshot_not_ready": _not_integrated,
    "input_snapshot_drift": _drifted,
    "repository_validation_failed": _not_validated,
    "validation_evidence_stale": _not_validated,
    "next_task_incomplete": _next_incomplete,
    "external_execution_requires_human_decision": _external,
}
