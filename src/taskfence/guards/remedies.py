"""The way out of each kind of violation: a command that pastes and runs."""

from taskfence.core import ownership
from taskfence.core.actor import Actor
from taskfence.core.board import Board
from taskfence.core.ownership import Violation
from taskfence.core.text import command, printable, step
from taskfence.git.checkout import Checkout
from taskfence.guards.spelling import Spelling


class Remedies:
    def __init__(self, checkout: Checkout, board: Board, actor: Actor, spelling: Spelling) -> None:
        self._checkout = checkout
        self._board = board
        self._actor = actor
        self._spelling = spelling

    def ways_out(self, violation: Violation) -> list[str]:
        reason = violation.reason
        if reason not in ownership.REASONS:
            return ["Correct the contract, stage it, and commit again."]
        if reason == ownership.SKILL_READ_ONLY:
            return [step("When that skill's job is done", "taskfence skill done")]
        if reason == ownership.SHARED_ARTIFACT and self._actor.is_integrator:
            path = self._spelling.path(violation.path)
            return [step("To end the loan", command("taskfence", "lend", path, "--end"))]
        if is_misplaced(self._actor, violation):
            return [self._own_copy(violation.task, violation.path)]
        if reason == ownership.WRONG_WORKTREE and (task := self._own_task_with_worktree()):
            return [self._own_copy(task, violation.path), self._request(violation)]
        return [self._request(violation)]

    def for_mistaken_identity(self, violation: Violation) -> str:
        """For an actor with no task, who may be the rightful writer under another name."""
        actor, owner = self._actor, violation.owner or self._board.integrator
        if self._board.tasks_of(actor.name) or actor.is_integrator or actor.owns(owner):
            return ""
        if actor.conversation:
            return grant_step(actor, owner)
        if actor.name or actor.is_agent:
            return ""
        return step(f"If you are {owner}", command("git", "config", "taskfence.owner", owner))

    def _request(self, violation: Violation) -> str:
        whom = violation.owner or self._board.integrator
        request = command("taskfence", "request", self._spelling.path(violation.path))
        return step(f"To ask {whom} for this change", f'{request} --why "..."')

    def _own_task_with_worktree(self) -> str:
        holdings = filter(None, map(self._board.holding, self._board.tasks_of(self._actor.name)))
        housed = (each.task for each in holdings if self._checkout.has_worktree(each.worktree))
        return next(housed, "")

    def _own_copy(self, task: str, path: str) -> str:
        holding = self._board.holding(task)
        if not holding or not (worktree := self._checkout.worktree(holding.worktree)):
            return step("To give the task its worktree", command("taskfence", "start", task))
        right_path = printable(f"{worktree.root}/{path}")
        return step(f"Your copy is {right_path}. To work there", command("cd", worktree.root))


def is_misplaced(actor: Actor, violation: Violation) -> bool:
    """Whether the fault is only that the actor wrote outside their own worktree."""
    return violation.reason == ownership.WRONG_WORKTREE and actor.owns(violation.owner)


def grant_step(actor: Actor, name: str) -> str:
    purpose = f"If this conversation is meant to be {name}, a person can run, in a terminal"
    return step(purpose, command("taskfence", "grant", actor.conversation, name))
