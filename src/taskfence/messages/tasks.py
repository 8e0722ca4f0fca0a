"""Why a command on a task, a request, a worktree or a skill is refused."""

from taskfence.core.reasons import tasks as why
from taskfence.core.text import duration, listed, paragraphs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.gates.isolation import Verdict

# An action that is not listed is a verb as it stands.
_DOING = {
    "offer": "hand it over",
    "accept_offer": "accept it",
    "take_over": "take it over",
    "claim": "claim it",
    "release": "release it",
    "narrow": "narrow it",
    "reopen": "open an ended task again",
    "deliver": "deliver it",
    "deliver_unfinished": "deliver it",
    "check_again": "deliver it",
    "close": "close it",
    "prepare": "prepare a task for somebody else",
    "run": "run commands for it",
    "finish": "remove its worktree",
    "request": "make requests for it",
    "lend": "lend a shared artifact",
    "escalate": "escalate it",
    "claim_everything": "claim the whole repository",
    "claim_unowned": 'claim paths from flags where unowned = "deny"',
    "approve_skill": "approve a skill",
}

_NOT_ISOLATED = {
    "task_owner_missing": "It has no owner.",
    "exclusive_paths_missing": "It names no exclusive_paths: what it alone may write.",
    "acceptance_contract_missing": "It names no acceptance check: how to tell that it is done.",
    "stop_condition_missing": "It names no stop_conditions: when to stop and ask.",
    "shared_artifact_cannot_be_exclusive": "{path} is a shared artifact, which no task can own.",
    "integration_owner_missing": "It requests shared writes, and the project has no integrator.",
    "shared_artifact_not_declared": "{path} is requested as a shared write, and is not shared.",
    "exclusive_path_already_claimed": (
        "It overlaps task {rival.id} (owner {rival.owner}): both would own {path}."
    ),
}

_KEPT = {
    "modified_files": "modified or staged",
    "untracked_files": "untracked",
    "ignored_files": "ignored, and not `disposable` in project.toml",
    "hidden_edits": "edited behind assume-unchanged or skip-worktree",
    "unmerged_commits": "commits that the integration branch lacks",
    "operation_in_progress": "paused",
    "nested_repository": "a repository of its own",
    "worktree_locked": "locked with `git worktree lock`",
}


def words(reason: why.TaskReason) -> str:
    match reason:
        case why.TaskEnded(task, state):
            return f"task {task} has ended: it is {state}."
        case why.NotClaimed(task):
            return f"nobody holds task {task}."
        case why.WrongState(task, state, action):
            return f"task {task} is {state}, so you cannot {_doing(action)}."
        case why.OwnedByOther(asker, owner, task, action, how_lost):
            before = f" It was yours until it was {how_lost}." if how_lost else ""
            cause = f"task {task} belongs to {owner}, so you cannot {_doing(action)}.{before}"
            return f"{cause}\n{_who(asker)}"
        case why.IntegratorRequired(asker, integrator, action):
            return f"only the integrator ({integrator}) may {_doing(action)}.\n{_who(asker)}"
        case why.DeciderRequired(asker, decider):
            return f"only the decision owner ({decider}) decides.\n{_who(asker)}"
        case why.NoEscalation(task):
            return f"task {task} waits for no decision."
        case why.HeldByOther():
            return _held_by_other(reason)
        case why.IncompleteContract(task, verdict, contract):
            cause = f"cannot claim {task}. {why_not_claimable(verdict)}"
            return f"{cause}\nThe integrator can add that to {contract}."
        case why.NotIsolated(task, verdict):
            return f"cannot claim {task}. {why_not_claimable(verdict)}"
        case why.PathsInContract(task, contract):
            return f"the paths of task {task} are those in {contract}."
        case why.NotAPathOfTask(task, pattern, held):
            return f"{listed([pattern])} is none of task {task}'s paths, which are {listed(held)}."
        case why.NoPathLeft(task):
            return f"that would leave task {task} no path."
        case why.NoSuchRequest(path, of_asker):
            return f"{'you have' if of_asker else 'there is'} no request for {path}."
        case why.NotShared(path):
            return f"{path} is not a shared artifact."
        case why.AlreadyLent(path, borrower):
            return f"{path} is lent to task {borrower}."
        case why.PersonRequired():
            return "only a person may grant a name, and this is an agent's shell."
        case why.NoWorktree(task):
            return f"task {task} has no worktree on this machine."
        case why.WorktreeInUse(_, path, notes):
            return paragraphs(f"a command is running in {path}.", *notes)
        case why.WorktreeKept(_, path, notes, kept):
            rows = (f"- {_KEPT[code]}: {listed(items)}" for code, items in kept.items())
            return paragraphs(f"kept {path}: it holds what exists nowhere else.", *notes, *rows)
        case why.SkillNotSelected(verdict):
            headline = f"skill {verdict.contract_id} is not selected ({verdict.phase})."
            return f"{headline} {_misfit(reason)}"
    raise NotImplementedError(reason)


def why_not_claimable(verdict: "Verdict") -> str:
    return _NOT_ISOLATED[verdict.reasons[0]].format(path=verdict.path, rival=verdict.rival)


def _held_by_other(held: why.HeldByOther) -> str:
    cause = f"task {held.task} belongs to {held.owner}{', and is stale' if held.is_stale else ''}."
    if held.may_take_over:
        return cause
    if held.is_stale:
        standing = "may be alive on another machine"
    elif held.state == "delivered":
        standing = "is delivered"
    else:
        standing = f"has not been silent for {duration(held.stale_after)}"
    return f"{cause}\nThat claim {standing}, so only the integrator can take it over."


def _misfit(reason: why.SkillNotSelected) -> str:
    skill, missing = reason.skill, listed(reason.verdict.missing)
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
    }[reason.verdict.phase]


def _doing(action: str) -> str:
    return _DOING.get(action, action)


def _who(asker: str) -> str:
    return f"You are {asker}." if asker else "taskfence does not know who you are."
