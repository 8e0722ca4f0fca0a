"""Judging a branch: all that it changes since it left its base, under the base's contracts."""

from dataclasses import dataclass, replace

from taskfence.core.actor import Actor, named
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.errors import TaskfenceError
from taskfence.core.ownership import Fence, Violation
from taskfence.core.tasks import Task
from taskfence.guards.changes import Change
from taskfence.guards.contract_check import judge_contracts
from taskfence.repo import objects
from taskfence.repo.state import State


@dataclass(frozen=True)
class Judgement:
    board: Board
    actor: Actor
    violations: list[Violation]


class Branch:
    def __init__(self, state: State, base: str, tip: str) -> None:
        self._state = state
        self._base = base
        self.fork = objects.merge_base(state.git, base, tip)
        if not self.fork:
            cause = f"{base[:12]} and {tip[:12]} have no commit in common here."
            raise TaskfenceError(cause, objects.fetch_advice(state.git))
        self._change = Change(state.git, self.fork, tip)
        self.paths = self._change.paths()

    def judge_as(self, actor: Actor) -> Judgement:
        return self._judge(self._state.board, actor, {actor: self.paths})

    def judge_as_task(self, task: Task) -> Judgement:
        state, board = self._state, self._state.board
        if task.state == "open":
            # Its claim may be in a ledger that this clone lacks, as in CI.
            task = replace(task, owner=task.branch.lower(), state="claimed")
            tasks = state.tasks | {task.id: task}
            table = compile_board(
                state.project,
                tasks,
                state.records,
                fold_case=board.fold_case,
                problems=board.problems,
            )
            board = Board(table.get)
        actor = named(board, task.owner)
        return self._judge(board, actor, {actor: self.paths})

    def judge_by_authors(self, otherwise: Actor) -> Judgement:
        """Each path as every author who changed it, or as `otherwise` if `people` lists none."""
        board = self._state.board
        authors = self._paths_by_role()
        if not any(authors):
            return self.judge_as(otherwise)
        shares = {named(board, role): paths for role, paths in authors.items()}
        return self._judge(board, Actor(", ".join(sorted(filter(None, authors)))), shares)

    def _paths_by_role(self) -> dict[str, list[str]]:
        log = ("--diff-merges=combined", f"{self._base}..{self._change.new}", "--")
        touched: dict[str, set[str]] = {}
        for email, paths in objects.paths_by_commit(self._state.git, "%ae", *log):
            touched.setdefault(self._state.board.role_of(email), set()).update(paths)
        # What no commit lists, as after `merge -s ours`, is the newest author's doing.
        unlisted = set(self.paths).difference(*touched.values())
        next(iter(touched.values()), set()).update(unlisted)
        return {
            role: [path for path in self.paths if path in paths] for role, paths in touched.items()
        }

    def _judge(self, board: Board, actor: Actor, shares: dict[Actor, list[str]]) -> Judgement:
        found = {
            violation.path: violation
            for author, paths in shares.items()
            for violation in self._change.judge(Fence(board, author), paths)
        }
        violations = self._change.unlike(self._base, list(found.values()))
        return Judgement(
            board, actor, violations or judge_contracts(self._state, self._change, self.paths)
        )


def task_of_branch(state: State, *branches: str) -> Task | None:
    """The task that the first task branch among these names belongs to."""
    holdings = filter(None, map(state.board.branch_holder, branches))
    return next((state.tasks[holding.task] for holding in holdings), None)
