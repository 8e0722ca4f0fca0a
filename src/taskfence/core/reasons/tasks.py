"""Why a task cannot be claimed, or its lifecycle does not allow an action."""

from typing import TYPE_CHECKING

from taskfence.core.reasons import Reason
from taskfence.core.text import paragraphs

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
    "task_owner_missing": "The claim names nobody as its owner.",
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


class TaskEnded(Reason):
    def __init__(self, task: str, state: str) -> None:
        super().__init__("task_ended", f"task {task} has ended: it is {state}.", "blocked")


class NotClaimed(Reason):
    def __init__(self, task: str) -> None:
        super().__init__("task_not_claimed", f"nobody holds task {task}.")
        self.task = task


class WrongState(Reason):
    def __init__(self, task: str, state: str, action: str) -> None:
        super().__init__("wrong_state", f"task {task} is {state}, so you cannot {_doing(action)}.")


class WrongAsker(Reason):
    """`asker` is empty when unknown. `entitled` is somebody who would not be refused."""

    def __init__(self, code: str, cause: str, asker: str, entitled: str) -> None:
        who = f"You are {asker}." if asker else "taskfence does not know who you are."
        super().__init__(code, paragraphs(cause, who))
        self.entitled = entitled


class OwnedByOther(WrongAsker):
    """`how_lost` is set if the task was the asker's before."""

    def __init__(self, asker: str, owner: str, task: str, action: str, how_lost: str = "") -> None:
        before = f" It was yours until it was {how_lost}." if how_lost else ""
        cause = f"task {task} belongs to {owner}, so you cannot {_doing(action)}.{before}"
        super().__init__("owned_by_other", cause, asker, owner)


class IntegratorRequired(WrongAsker):
    def __init__(self, asker: str, integrator: str, action: str) -> None:
        cause = f"only the integrator ({integrator}) may {_doing(action)}."
        super().__init__("integrator_required", cause, asker, integrator)


class DeciderRequired(WrongAsker):
    def __init__(self, asker: str, decider: str) -> None:
        cause = f"only the decision owner ({decider}) decides."
        super().__init__("decision_owner_required", cause, asker, decider)


class NotIsolated(Reason):
    """The isolation gate does not let a task have its paths."""

    def __init__(self, text: str, verdict: "Verdict") -> None:
        details = {key: value for key, value in verdict.as_json().items() if key != "status"}
        super().__init__(verdict.reasons, text, "blocked", details)
        self.verdict = verdict


def why_not_claimable(verdict: "Verdict") -> str:
    return _NOT_ISOLATED[verdict.reasons[0]].format(path=verdict.path, rival=verdict.rival)


def _doing(action: str) -> str:
    return _DOING.get(action, action)
