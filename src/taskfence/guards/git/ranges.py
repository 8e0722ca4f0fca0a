"""Judging a branch: all that it changes since it left its base, under the base's contracts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from taskfence.clients import policy_files
from taskfence.core.actor import Actor, named
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.ownership import Fence, Violation
from taskfence.core.tasks import Task
from taskfence.core.text import listed
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import objects, working_tree
from taskfence.guards.denials import Denial
from taskfence.guards.git.changes import Change
from taskfence.guards.git.contract_check import judge_contracts
from taskfence.store.state import State


@dataclass(frozen=True)
class Judgement:
    """`strangers` are the e-mail addresses of authors whom nothing gave a role."""

    board: Board
    actor: Actor
    violations: list[Violation]
    strangers: Sequence[str] = ()


class Branch:
    def __init__(self, state: State, base: str, tip: str) -> None:
        self._state = state
        self._base = base
        # Where the local and remote integration branches have diverged, it may build on either.
        self._bases = state.sources.trunk_tips if base == state.trunk else (base,)
        self.fork = objects.merge_base(state.git, tip, *self._bases)
        if not self.fork:
            cause = f"{base[:12]} and {tip[:12]} have no commit in common here."
            raise TaskfenceError(cause, objects.fetch_advice(state.git))
        self._change = Change(state.git, self.fork, tip)
        self.paths = self._change.paths()

    def narrow_to_changes_since(self, commit: str) -> None:
        changed = set(objects.changed_paths(self._state.git, commit, self._change.new))
        self.paths = [path for path in self.paths if path in changed]

    def judge_as(self, actor: Actor) -> Judgement:
        return self._judge(self._state.board, actor, {actor: self.paths})

    def judge_as_task(self, task: Task) -> Judgement:
        board = self._state.board
        if task.state == "open":
            # Its claim may be in a ledger that this clone lacks, as in CI.
            task = replace(task, owner=task.branch.lower(), state="claimed")
            board = _board_with(self._state, task)
        actor = named(board, task.owner)
        return self._judge(board, actor, {actor: self.paths})

    def judge_by_authors(self, otherwise: Actor) -> Judgement:
        """Each path as every author who changed it: their role in `people`, or else `otherwise`."""
        board = self._state.board
        shares: dict[Actor, list[str]] = {}
        strangers = []
        for email, paths in self._paths_by_author().items():
            role = board.role_of(email)
            shares.setdefault(named(board, role) if role else otherwise, []).extend(paths)
            if not role and not otherwise.name:
                strangers.append(email)
        names = sorted({author.name for author in shares if author.name})
        actor = named(board, ", ".join(names)) if names else otherwise
        return replace(self._judge(board, actor, shares), strangers=strangers)

    def refusal(self, judgement: Judgement, action: str, here: str = "") -> Refused:
        """`here` is the folder in which the reader will paste the commands."""
        if judgement.strangers:
            action += f" (by {listed(judgement.strangers)}, not in `people` nor on a task's branch)"
        checkout = self._state.checkout
        holder = working_tree.checkout_on(checkout, self._change.new)
        denial = Denial(
            holder or checkout,
            judgement.board,
            judgement.actor,
            judgement.violations,
            here or checkout.root,
        )
        return denial.of_branch(
            action, self.fork, "" if holder or checkout.is_bare else self._local_name()
        )

    def _local_name(self) -> str:
        query = ("for-each-ref", "--count=1", "--format=%(refname:lstrip=2)", "refs/heads")
        return self._state.git.run(*query, f"--points-at={self._change.new}").text

    def _paths_by_author(self) -> dict[str, list[str]]:
        # A merge's author answers for what git would not have done by itself.
        flags = ("--diff-merges=remerge", "--max-parents=2")
        commits = (self._change.new, "--not", *self._bases, "--")
        touched: dict[str, set[str]] = {}
        for email, paths in objects.paths_by_commit(self._state.git, "%ae", *flags, *commits):
            touched.setdefault(email, set()).update(paths)
        # What no commit lists, as after an octopus merge, is the newest author's doing.
        newest = next(iter(touched), "")
        unlisted = set(self.paths).difference(*touched.values())
        touched.setdefault(newest, set()).update(unlisted)
        remaining = set(self.paths)
        shares = {email: sorted(paths & remaining) for email, paths in touched.items()}
        return {email: paths for email, paths in shares.items() if paths}

    def _judge(self, board: Board, actor: Actor, shares: dict[Actor, list[str]]) -> Judgement:
        found = {
            violation.path: violation
            for author, paths in shares.items()
            for violation in self._change.judge(Fence(board, author), paths)
        }
        violations = self._change.unlike(self._base, list(found.values()))
        violations = violations or judge_contracts(self._state, self._change, self.paths)
        return Judgement(board, actor, violations)


def task_of_branch(state: State, *branches: str) -> Task | None:
    """The task that the first task branch among these names belongs to."""
    holdings = filter(None, map(state.board.branch_holder, branches))
    return next((state.tasks[holding.task] for holding in holdings), None)


def _board_with(state: State, task: Task) -> Board:
    table = compile_board(
        state.project,
        state.tasks | {task.id: task},
        state.records,
        fold_case=state.sources.fold_case,
        client_settings=policy_files(),
        problems=state.contracts.problems,
    )
    return Board(table.get)
