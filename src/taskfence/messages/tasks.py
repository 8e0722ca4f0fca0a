"""Why a command on a task, a request, a worktree or a skill is refused."""

from taskfence.core.reasons import tasks as why

# An action that is not listed is a verb as it stands.
_DOING = {
    "offer": "hand it over",
    "accept_offer": "accept it",
    "take_over": "take it over",
    "claim": "claim it",
    "release": "release it",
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
    raise NotImplementedError(reason)


def _doing(action: str) -> str:
    return _DOING.get(action, action)


def _who(asker: str) -> str:
    return f"You are {asker}." if asker else "taskfence does not know who you are."
