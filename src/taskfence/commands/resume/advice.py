"""For each answer of the handoff gate: what it means here, and the command that clears it."""

from collections.abc import Callable

from taskfence.commands.resume.facts import Situation
from taskfence.core import layout
from taskfence.core.gates import handoff
from taskfence.core.tasks import Task
from taskfence.core.text import command, listed, paragraphs, step
from taskfence.git import objects, worktrees
from taskfence.tasks import branches, validation
from taskfence.tasks.context import decide_command
from taskfence.tasks.deliveries import deliver_command

_VALIDATE = "taskfence validate"


def reading_list(case: Situation) -> list[str]:
    assert case.following is not None and case.package is not None
    tasks = (case.task, case.following)
    contracts = [_contract_file(case, task) for task in tasks if task.committed]
    files = objects.list_tree(case.state.git, case.state.trunk, "-r")
    present = [path for path in case.package["changed_paths"] if path in files]
    return list(dict.fromkeys([*case.state.project.context, *contracts, *present]))


def _resume_command(case: Situation, task_id: str = "", next_id: str = "") -> str:
    following = next_id or case.next_id
    flags = ("--tool", case.tool, *(("--next", following) if following else ()))
    return command("taskfence", "resume", task_id or case.task.id, *flags)


def _edit(case: Situation, fault: str, file: str, *then: str) -> str:
    """Only what is committed on the integration branch counts."""
    checkout, branch = case.state.checkout, case.state.sources.branch
    holder = worktrees.holder_of(checkout, branch)
    root = holder.root if holder else checkout.main_root
    return step(
        f"{fault}. The integrator adds that, on {branch}",
        *([] if holder else [command("git", "-C", root, "switch", branch)]),
        "${EDITOR:-vi} " + command(f"{root}/{file}"),
        command("git", "-C", root, "add", file),
        command("git", "-C", root, "commit", "-m", "Prepare the handoff", file),
        *then,
    )


def _probe(why: str, *tools: str) -> str:
    return step(why, *(command("taskfence", "tool", "probe", tool) for tool in tools))


def _contract_file(case: Situation, task: Task) -> str:
    if branches.is_in_done(case.state, task):
        return layout.done_file(task.id)
    return case.state.contracts.paths.get(task.id, layout.task_file(task.id))


def _lacking(terms: object, *keys: str) -> str:
    return " and no ".join(key for key in keys if not getattr(terms, key))


def _project_incomplete(case: Situation) -> str:
    if lacking := _lacking(case.state.project, "objective", "forbidden"):
        return _edit(case, f"the project has no {lacking}", layout.PROJECT_FILE)
    return _contract_incomplete(case, case.task, "exclusive_paths")


def _contract_incomplete(case: Situation, task: Task, *keys: str) -> str:
    fault = f"task {task.id} has no {_lacking(task.terms, *keys)}"
    if not task.committed:
        fault += ", which takes a contract with all its terms in place of the flags"
    return _edit(case, fault, _contract_file(case, task))


def _context_missing(case: Situation) -> str:
    missing = case.missing_context or [layout.PROJECT_FILE]
    fault = f"{case.state.sources.branch} lacks {listed(missing)}, which a newcomer must read"
    return _edit(case, fault, missing[0])


def _profile_missing(case: Situation) -> str:
    tools = dict.fromkeys((case.source_tool, case.tool))
    missing = [tool for tool in tools if tool not in case.state.records["tools"]]
    return _probe(f"there is no profile of {listed(missing)}. Where it is installed, run", *missing)


def _source_profile_stale(case: Situation) -> str:
    why = f"the profile of {case.source_tool} has expired. Where it is installed, run"
    return _probe(why, case.source_tool)


def _target_profile_stale(case: Situation) -> str:
    why = f"the profile of {case.tool} has expired, or is another machine's. To renew it"
    return _probe(why, case.tool)


def _capability_unverified(case: Situation) -> str:
    required = (each for each in case.capabilities() if each.required)
    names = [each.capability for each in required if each.target_tool_status != handoff.VERIFIED]
    if unknown := [name for name in names if name not in case.state.project.capabilities]:
        fault = f"`capabilities` has no probe for {listed(unknown)}"
        probe = command("taskfence", "tool", "probe", case.tool)
        return _edit(case, fault, layout.PROJECT_FILE, probe)
    why = f"the next task requires {listed(names)}, which no probe has shown. Provide it, then"
    return _probe(why, case.tool)


def _task_incomplete(case: Situation) -> str:
    return _contract_incomplete(case, case.task, "acceptance", "stop_conditions")


def _paths_taken(case: Situation) -> str:
    assert case.rival is not None
    holder = f"{case.rival.owner} holds the next task's paths, in task {case.rival.id}"
    release = command("taskfence", "release", case.rival.id)
    return step(f"{holder}. They, or the integrator, can run", release)


def _undecided(case: Situation) -> str:
    task = case.escalated[0]
    fault = f"task {task.id} is escalated ({task.record['escalation']['text']})"
    return step(f"{fault}. {case.state.project.decider} answers with", decide_command(task.id))


def _needs_delivery(case: Situation, fault: str) -> str:
    task = case.task
    if winner := task.record.get("superseded_by"):
        why = f"{winner} superseded task {task.id}. Go on from that"
        return step(why, _resume_command(case, winner))
    if task.state == "open":
        claim = command("taskfence", "claim", task.id)
        return step(f"{fault}, and nobody holds the task. Run", claim, deliver_command(task))
    return step(f"{fault}. {task.owner or 'Anyone'} runs", deliver_command(task))


def _not_integrated(case: Situation) -> str:
    task = case.task
    if task.ended:
        why = f"its work is no longer on {case.state.sources.branch}. To see why"
        return step(why, command("taskfence", "recover", task.id))
    if task.state != "delivered":
        return _needs_delivery(case, "the task has changed hands since its delivery")
    why = f"the delivery is not integrated. {case.state.project.integrator} runs"
    return step(why, command("taskfence", "integrate", task.id))


def _drifted(case: Situation) -> str:
    why = "the contract has changed since the delivery. To check the work against it as it is now"
    return step(why, deliver_command(case.task), _VALIDATE)


def _not_validated(case: Situation) -> str:
    if not validation.has_commands(case.state):
        return _edit(case, "the project has no `validate` commands", layout.PROJECT_FILE, _VALIDATE)
    why = f"{case.state.sources.branch} has not passed validation at its present tip. Run"
    return step(why, _VALIDATE)


def _next_incomplete(case: Situation) -> str:
    task = case.following
    if task is None or task.ended:
        return _no_next_task(case)
    if case.unmet:
        why = f"task {task.id} also needs {listed(case.unmet)}. To see more"
        return step(why, command("taskfence", "recover", task.id))
    keys = ("objective", "exclusive_paths", "acceptance", "stop_conditions")
    return _contract_incomplete(case, task, *keys)


def _no_next_task(case: Situation) -> str:
    live = [task for task in case.state.tasks.values() if not task.ended]
    if not live:
        then = _resume_command(case, next_id="next")
        return _edit(case, "there is no task to go on to", layout.task_file("next"), then)
    likeliest = min(live, key=lambda task: (case.task.id not in task.terms.depends_on, task.holds))
    fault = f"task {case.following.id} has ended" if case.following else "no next task is named"
    return step(f"{fault}. Name one, such as", _resume_command(case, next_id=likeliest.id))


def _external(case: Situation) -> str:
    why = f"acting outside the repository is for {case.state.project.decider} to do"
    return step(f"{why}. For work inside it", _resume_command(case))


def _ready(case: Situation) -> str:
    following, package = case.following, case.package
    assert following is not None and package is not None
    manual = [check["command"] for check in package["checks"] if check["result"] == "not_run"]
    claimant = following.record.get("offered_to") or following.owner
    then = f"Then {claimant}, whose task it is, runs" if claimant else "Then"
    return paragraphs(
        f"{case.tool} may go on from {case.task.id} to {following.id}: {following.terms.objective}",
        f"Note from {package['owner']}: {package['note']}" if package["note"] else "",
        f"Not run: {listed(manual)}" if manual else "",
        f"Read first: {listed(reading_list(case), 20)}",
        step(then, command("taskfence", "claim", following.id)),
    )


ADVICE: dict[str, Callable[[Situation], str]] = {
    "shared_project_contract_incomplete": _project_incomplete,
    "context_read_protocol_incomplete": _context_missing,
    "tool_adapter_profile_missing": _profile_missing,
    "source_tool_profile_stale": _source_profile_stale,
    "target_tool_profile_stale": _target_profile_stale,
    "required_capability_not_verified": _capability_unverified,
    "task_contract_incomplete": _task_incomplete,
    "exclusive_path_conflict": _paths_taken,
    "state_conflict_requires_human_decision": _undecided,
    "handoff_package_missing": lambda case: _needs_delivery(case, "there is no package"),
    "handoff_package_not_delivered": lambda case: _needs_delivery(
        case, "the package is a draft, or was blocked"
    ),
    "integrated_snapshot_not_ready": _not_integrated,
    "input_snapshot_drift": _drifted,
    "repository_validation_failed": _not_validated,
    "validation_evidence_stale": _not_validated,
    "next_task_incomplete": _next_incomplete,
    "external_execution_requires_human_decision": _external,
    "cross_tool_handoff_ready": _ready,
}
