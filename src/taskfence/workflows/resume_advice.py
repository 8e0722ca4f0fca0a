"""For each answer of the handoff gate: what it means here, and the command that clears it."""

from collections.abc import Callable

from taskfence.core import handoff, layout
from taskfence.core.text import command, listed, step
from taskfence.workflows.context import paragraphs
from taskfence.workflows.ownership_changes import decide_command
from taskfence.workflows.resume_facts import Situation


def _again(case: Situation, *more: str) -> str:
    return command("taskfence", "resume", case.task.id, "--tool", case.tool, *more)


def _edit(case: Situation, fault: str, file: str, then: str = "") -> str:
    return step(
        f"{fault}. The integrator adds that and commits it",
        f'"${{EDITOR:-vi}}" {command(file)}',
        then or _again(case),
    )


def _probe(why: str, *tools: str) -> str:
    return step(
        why, *(command("taskfence", "tool", "probe", tool) for tool in dict.fromkeys(tools))
    )


def _deliver(case: Situation, why: str) -> str:
    return step(why, command("taskfence", "deliver", case.task.id))


def _contract_file(case: Situation, task: str) -> str:
    return layout.done_file(task) if case.state.tasks[task].ended else layout.task_file(task)


def _project_incomplete(case: Situation) -> str:
    missing = [key for key in ("objective", "forbidden") if not getattr(case.state.project, key)]
    return _edit(case, f"the project has no {' and no '.join(missing)}", layout.PROJECT_FILE)


def _context_missing(case: Situation) -> str:
    missing = case.missing_context or [layout.PROJECT_FILE]
    return _edit(
        case,
        f"{case.state.sources.branch} lacks {listed(missing)}, which a newcomer must read",
        missing[0],
    )


def _profile_missing(case: Situation) -> str:
    missing = [
        tool
        for tool in dict.fromkeys((case.source_tool, case.tool))
        if tool not in case.state.records["tools"]
    ]
    return _probe(f"there is no profile of {listed(missing)}. To record one", *missing)


def _capability_unverified(case: Situation) -> str:
    names = [
        each.capability
        for each in case.capabilities()
        if each.required and each.target_tool_status != handoff.VERIFIED
    ]
    if unknown := [name for name in names if name not in case.state.project.capabilities]:
        return _edit(
            case, f"`capabilities` has no probe for {listed(unknown)}", layout.PROJECT_FILE
        )
    return _probe(
        f"the next task requires {listed(names)}, which no probe has shown. Provide it, then",
        case.tool,
    )


def _paths_taken(case: Situation) -> str:
    assert case.rival is not None
    why = (
        f"{case.rival.owner} holds the next task's paths, in task {case.rival.id}. They, or the "
        "integrator, can run"
    )
    return step(why, command("taskfence", "release", case.rival.id))


def _undecided(case: Situation) -> str:
    task = case.escalated[0]
    why = (
        f"task {task.id} is escalated ({task.record['escalation']['text']}). "
        f"{case.state.project.decider} answers with"
    )
    return step(why, decide_command(task.id))


def _not_delivered(case: Situation) -> str:
    if winner := case.task.record.get("superseded_by"):
        return step(
            f"{winner} superseded this task. Go on from that",
            command("taskfence", "resume", winner, "--tool", case.tool),
        )
    return _deliver(case, "the package is a draft, or was blocked. Its owner runs")


def _not_integrated(case: Situation) -> str:
    if case.task.ended:
        return step(
            "its work is no longer on the branch. To see why",
            command("taskfence", "recover", case.task.id),
        )
    return step(
        "the delivery is not integrated. The integrator runs",
        command("taskfence", "integrate", case.task.id),
    )


def _not_validated(case: Situation) -> str:
    if not case.state.project.validate:
        return _edit(
            case,
            "the project has no `validate` commands",
            layout.PROJECT_FILE,
            "taskfence validate",
        )
    return step(
        f"{case.state.sources.branch} has not passed validation at its present tip. Run",
        "taskfence validate",
    )


def _next_incomplete(case: Situation) -> str:
    task = case.following
    if task is None or task.ended:
        choices = [each.id for each in case.state.tasks.values() if not each.ended]
        if not choices:
            return _edit(case, "there is no task to go on to", layout.task_file("next"))
        return step("no next task is named. For example", _again(case, "--next", choices[0]))
    if case.unmet:
        return step(
            f"task {task.id} also needs {listed(case.unmet)}. To see more",
            command("taskfence", "recover", task.id),
        )
    keys = ("objective", "exclusive_paths", "acceptance", "stop_conditions")
    missing = [key for key in keys if not getattr(task.terms, key)]
    return _edit(
        case, f"task {task.id} has no {' and no '.join(missing)}", _contract_file(case, task.id)
    )


def reading_list(case: Situation) -> list[str]:
    assert case.following is not None and case.package is not None
    contracts = [
        _contract_file(case, task.id)
        for task in (case.task, case.following)
        if task.id in case.state.contracts.done or task.id in case.state.contracts.tasks
    ]
    return list(
        dict.fromkeys([*case.state.project.context, *contracts, *case.package["changed_paths"]])
    )


def _ready(case: Situation) -> str:
    assert case.following is not None and case.package is not None
    manual = [check["command"] for check in case.package["checks"] if check["result"] == "not_run"]
    return paragraphs(
        f"{case.tool} may go on from {case.task.id} to {case.following.id}: "
        f"{case.following.terms.objective}",
        f"Note from {case.package['owner']}: {case.package['note']}"
        if case.package["note"]
        else "",
        f"Not run: {listed(manual)}" if manual else "",
        f"Read first: {listed(reading_list(case), 20)}",
        step("Then", command("taskfence", "claim", case.following.id)),
    )


ADVICE: dict[str, Callable[[Situation], str]] = {
    "shared_project_contract_incomplete": _project_incomplete,
    "context_read_protocol_incomplete": _context_missing,
    "tool_adapter_profile_missing": _profile_missing,
    "source_tool_profile_stale": lambda case: _probe(
        "a profile has expired. To renew it", case.source_tool, case.tool
    ),
    "target_tool_profile_stale": lambda case: _probe(
        "its profile has expired, or is another machine's. To renew it", case.tool
    ),
    "required_capability_not_verified": _capability_unverified,
    "task_contract_incomplete": lambda case: _edit(
        case, "the task lacks acceptance or stop_conditions", _contract_file(case, case.task.id)
    ),
    "exclusive_path_conflict": _paths_taken,
    "state_conflict_requires_human_decision": _undecided,
    "handoff_package_missing": lambda case: _deliver(
        case, "the task has no package. Its owner runs"
    ),
    "handoff_package_not_delivered": _not_delivered,
    "integrated_snapshot_not_ready": _not_integrated,
    "input_snapshot_drift": lambda case: step(
        "the contract has changed since the delivery. To check the work against it as it is now",
        command("taskfence", "deliver", case.task.id),
        "taskfence validate",
    ),
    "repository_validation_failed": _not_validated,
    "validation_evidence_stale": _not_validated,
    "next_task_incomplete": _next_incomplete,
    "external_execution_requires_human_decision": lambda case: step(
        f"acting outside the repository is for {case.state.project.decider} to do. For work "
        "inside it",
        _again(case),
    ),
    "cross_tool_handoff_ready": _ready,
}
