"""Selecting a skill whose contract fits the job."""

import time
from dataclasses import asdict

from taskfence.commands.skill.descriptions import client_description
from taskfence.commands.skill.preconditions import is_met
from taskfence.core import layout
from taskfence.core.actor import generated_name
from taskfence.core.contracts import READ_ONLY_EFFECT, Skill
from taskfence.core.gates import skills
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.records import Approval, Selection
from taskfence.core.text import did_you_mean, listed, owner_name, paragraphs
from taskfence.errors import Refused, TaskfenceError, refused
from taskfence.messages.outcome import Outcome
from taskfence.store.state import State
from taskfence.store.transactions import Draft, latest, transact
from taskfence.tasks.claims import naming_undone_on_failure
from taskfence.tasks.context import Context, required_text

# No precondition is run for a job that the contract turns down anyway.
_PHASES_BEFORE_PRECONDITIONS = (
    "scope_not_supported",
    "effect_outside_default_boundary",
    "missing_required_inputs",
)


def list_skills(context: Context) -> Outcome:
    state = State(context.checkout).sound()
    rows, lines = [], []
    for name, skill in sorted(state.contracts.skills.items()):
        description = client_description(context.checkout, name) or skill.description
        selections = state.records["selections"].items()
        holders = [holder for holder, selection in selections if selection["skill"] == name]
        facts = {"description": description or None, "selected_by": holders}
        rows.append({"id": name} | skill.fields() | facts)
        lines += [f"{name}: {description}" if description else name, *_details(skill, holders)]
    text = paragraphs(*lines) or f"No skills: {layout.SKILLS_FOLDER}/ holds no contract."
    return Outcome("ok", text, {"skills": rows})


def _details(skill: Skill, holders: list[str]) -> list[str]:
    scopes, effects = listed(skill.allowed_scopes), listed(skill.allowed_effects)
    return [
        f"  kind {skill.task_kind}; scopes {scopes}; effects {effects}",
        f"  inputs {listed(skill.required_inputs)}" if skill.required_inputs else "",
        f"  selected by {listed(holders)}" if holders else "",
    ]


def select(context: Context, skill_id: str, job: skills.Job) -> Outcome:
    holder, effect = _holder(context), job.requested_effect
    with naming_undone_on_failure(context):
        state = latest(context.checkout)
        verdict, evidence = _assess(context, state, skill_id, job)
        if verdict.status != "selected":
            raise _not_selected(state, verdict, holder)

        def decide(draft: Draft) -> None:
            selection = Selection(skill=skill_id, effect=effect, evidence=evidence, at=time.time())
            draft.state.records["selections"][holder] = selection
            draft.record("skill_select", holder, skill=skill_id, effect=effect, evidence=evidence)

        transact(context.checkout, decide)
    if context.actor.conversation and not context.actor.name:
        context.guarded.conversations.bind(context.actor.conversation, holder)
    limit = ", and may write nothing" if effect == READ_ONLY_EFFECT else ""
    text = f"{holder} has selected skill {skill_id}{limit}."
    data = {key: value for key, value in asdict(verdict).items() if key != "status"}
    end = Hint("When it is done", context.own_argv("skill", "done"))
    return Outcome(verdict.status, text, data | {"evidence": evidence}, [end])


def _assess(
    context: Context, state: State, skill_id: str, job: skills.Job
) -> tuple[skills.Verdict, dict[str, object]]:
    """The verdict, and the evidence gathered for it."""
    skill = _skill(state, skill_id)
    contract = _contract(state, skill_id, _holder(context), job)
    early = skills.assess(skills.Facts(contract, job, {}, []))
    if early.phase in _PHASES_BEFORE_PRECONDITIONS:
        return early, {}
    met = {
        name: is_met(check, job.inputs, context, state.project.check_timeout)
        for name, check in skill.preconditions.items()
    }
    evidence: dict[str, object] = {
        "contract-id": skill_id,
        "task-inputs": dict(job.inputs),
        "precondition-snapshot": met,
    }
    return skills.assess(skills.Facts(contract, job, met, list(evidence))), evidence


def approve(context: Context, skill_id: str, name: str) -> Outcome:
    context.require_integrator("approve_skill")
    holder = required_text(owner_name(name), "--for")

    def decide(draft: Draft) -> None:
        _skill(draft.state, skill_id)
        approval = draft.state.records["approvals"].setdefault(holder, Approval(skills=[]))
        approval["skills"] = sorted({*approval["skills"], skill_id})
        draft.record("skill_approve", context.name, skill=skill_id, to=holder)

    transact(context.checkout, decide)
    text = f"{holder} may use skill {skill_id} with any effect."
    end = Hint(f"That lasts until {holder} runs", taskfence("skill", "done"))
    return Outcome("approved", text, {"skill": skill_id, "for": holder}, [end])


def done(context: Context) -> Outcome:
    holder = _holder(context)

    def decide(draft: Draft) -> str | None:
        records = draft.state.records
        selection = records["selections"].pop(holder, None)
        approval = records["approvals"].pop(holder, None)
        skill = selection["skill"] if selection else None
        # An approval of another skill may be waiting for this one to end.
        if approval and skill and (others := sorted(set(approval["skills"]) - {skill})):
            records["approvals"][holder] = Approval(skills=others)
        if selection or approval:
            draft.record("skill_done", holder, skill=skill)
        return skill

    skill = transact(context.checkout, decide)
    # A conversation that got its name only to hold the skill loses that name.
    conversation = context.actor.conversation
    is_generated = conversation and holder == generated_name(conversation)
    if skill and is_generated and not context.guarded.board.tasks_of(holder):
        context.guarded.conversations.bind(conversation, "")
    return Outcome("done", f"{holder} has no skill selected now.", {"skill": skill})


def _holder(context: Context) -> str:
    actor = context.actor
    if actor.name or actor.conversation:
        return actor.name or generated_name(actor.conversation)
    raise TaskfenceError(
        "taskfence does not know who you are.", "Add --as NAME, or set TASKFENCE_OWNER."
    )


def _skill(state: State, skill_id: str) -> Skill:
    if skill := state.contracts.skills.get(skill_id):
        return skill
    cause = f"there is no skill {skill_id}.{did_you_mean(skill_id, state.contracts.skills)}"
    raise TaskfenceError(cause, Hint("To see them all", taskfence("skill", "list")))


def _contract(state: State, skill_id: str, holder: str, job: skills.Job) -> skills.Contract:
    skill = state.contracts.skills[skill_id]
    approval = state.records["approvals"].get(holder)
    approved = [job.requested_effect] if approval and skill_id in approval["skills"] else []
    return skills.Contract(
        id=skill_id,
        task_kind=skill.task_kind,
        allowed_scopes=skill.allowed_scopes,
        allowed_effects=[*skill.allowed_effects, *approved],
        required_inputs=skill.required_inputs,
        required_preconditions=list(skill.preconditions),
        required_evidence=skill.required_evidence,
    )


def _not_selected(state: State, verdict: skills.Verdict, holder: str) -> Refused:
    skill_id = verdict.contract_id
    if verdict.status == "requires_approval":
        approval = taskfence("skill", "approve", skill_id, "--for", holder)
        hint = Hint(f"For more, {state.project.integrator} runs", approval)
    else:
        hint = Hint("To see every skill's contract", taskfence("skill", "list"))
    misfit = _misfit(state.contracts.skills[skill_id], verdict)
    text = f"skill {skill_id} is not selected ({verdict.phase}). {misfit}"
    details = {key: value for key, value in vars(verdict).items() if key != "status"}
    return refused(Reason(verdict.phase, text, verdict.status, details), hint)


def _misfit(skill: Skill, verdict: skills.Verdict) -> str:
    missing = listed(verdict.missing)
    return {
        "scope_not_supported": (
            f"It is for the kind {skill.task_kind}, in the scopes {listed(skill.allowed_scopes)}."
        ),
        "effect_outside_default_boundary": f"Its effects are {listed(skill.allowed_effects)}.",
        "missing_required_inputs": f"Give --input KEY=VALUE for {missing}.",
        "missing_preconditions": f"These preconditions do not hold: {missing}.",
        "missing_selection_evidence": (
            f"It requires evidence that selection does not gather: {missing}."
        ),
    }[verdict.phase]
