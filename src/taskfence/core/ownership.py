"""Who may write a path. Every door asks this module."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.core.patterns.shapes import path_key

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    from taskfence.core.actor import Actor
    from taskfence.core.board import Board, Holding

POLICY_FILE = "policy_file"
WRONG_WORKTREE = "wrong_worktree"
SHARED_ARTIFACT = "shared_artifact"
OWNERSHIP_CONFLICT = "ownership_conflict"
OWNED_BY_OTHER = "owned_by_other"
OUTSIDE_CLAIM = "outside_claim"
SKILL_READ_ONLY = "skill_read_only"
CONTRACT_BROKEN = "contract_broken"
REASONS = (
    POLICY_FILE,
    WRONG_WORKTREE,
    SHARED_ARTIFACT,
    OWNERSHIP_CONFLICT,
    OWNED_BY_OTHER,
    OUTSIDE_CLAIM,
    SKILL_READ_ONLY,
)


class Violation:
    """`owner` and `task` say whose the path or worktree is. `rule` is the pattern or skill."""

    __slots__ = ("owner", "path", "reason", "rule", "task")

    def __init__(
        self, path: str, reason: str, owner: str = "", task: str = "", rule: str = ""
    ) -> None:
        self.path = path
        self.reason = reason
        self.owner = owner
        self.task = task
        self.rule = rule

    def as_json(self) -> dict[str, str | None]:
        return {
            "path": self.path,
            "reason": self.reason,
            "owner": self.owner or None,
            "task": self.task or None,
        }


class Site:
    """The checkout that a write lands in. `worktree` is empty for the main one."""

    __slots__ = ("worktree", "worktree_exists")

    def __init__(self, worktree: str, worktree_exists: Callable[[str], bool]) -> None:
        self.worktree = worktree
        self.worktree_exists = worktree_exists


class Fence:
    """The rules as they apply to one actor at one site. A range of commits has no site."""

    def __init__(self, board: Board, actor: Actor, site: Site | None = None) -> None:
        self._board = board
        self._actor = actor
        self._site = site
        self._host = board.worktree_holder(site.worktree) if site else None
        self._read_only_skill = board.read_only_skill(actor.name) if site else ""
        self._homes = self._worktrees_to_stay_in()

    def judge(self, path: str, ignored: bool = False) -> Violation | None:
        """Why the actor may not write `path`, or None. The first rule that applies decides."""
        board, host = self._board, self._host
        key = path_key(path, board.fold_case)
        if board.is_policy(path):
            return self._judge_policy(path, key)
        if host and not self._actor.owns(host.owner):
            return Violation(path, WRONG_WORKTREE, host.owner, host.task)
        if ignored:
            return None
        if board.problems:
            return Violation(path, CONTRACT_BROKEN)
        if self._read_only_skill:
            return Violation(path, SKILL_READ_ONLY, rule=self._read_only_skill)
        claims = board.claims_on(path)
        if self._homes:
            claimants = [holding.task for holding, _ in claims]
            home = next((own for own in self._homes if own.task in claimants), self._homes[0])
            return Violation(path, WRONG_WORKTREE, home.owner, home.task)
        if pattern := board.shared_pattern(path):
            return self._judge_shared(path, pattern)
        if claims:
            return self._judge_claimed(path, claims)
        if board.unowned_is_denied and not self._actor.is_integrator:
            return Violation(path, OUTSIDE_CLAIM)
        return None

    def judge_all(self, paths: Collection[str], moved: Callable[[str], bool]) -> list[Violation]:
        """Judge one change. A task may move its own contract to `done/`, which ends its claim;
        `moved(task)` says whether this change does just that to the two files."""
        violations = [violation for path in paths if (violation := self.judge(path))]
        for path in [violation.path for violation in violations if violation.reason == POLICY_FILE]:
            holding = self._board.holding(layout.contract_id(path, layout.TASKS_FOLDER))
            if holding and self._actor.owns(holding.owner) and not self._read_only_skill:
                ends = (path, layout.done_file(holding.task))
                if ends[1] in paths and moved(holding.task):
                    violations = [other for other in violations if other.path not in ends]
        return violations

    def _worktrees_to_stay_in(self) -> list[Holding]:
        if self._site is None or self._host or self._actor.is_integrator:
            return []
        tasks = self._board.confining_tasks(self._actor.name)
        return tasks if all(self._site.worktree_exists(task.worktree) for task in tasks) else []

    def _judge_policy(self, path: str, key: str) -> Violation | None:
        board = self._board
        if board.problems:
            if not layout.is_inside(key, layout.FOLDER):
                return Violation(path, CONTRACT_BROKEN)
            # Whoever meets a broken file may mend it: the integrator's name may be what is lost.
            if path in board.problems or not board.integrator:
                return None
        if self._read_only_skill:
            return Violation(path, SKILL_READ_ONLY, rule=self._read_only_skill)
        return None if self._actor.is_integrator else Violation(path, POLICY_FILE, board.integrator)

    def _judge_shared(self, path: str, pattern: str) -> Violation | None:
        if borrower := self._board.borrower(path):
            if self._actor.owns(borrower.owner):
                return None
            return Violation(path, SHARED_ARTIFACT, borrower.owner, borrower.task, pattern)
        if self._actor.is_integrator:
            return None
        return Violation(path, SHARED_ARTIFACT, self._board.integrator, rule=pattern)

    def _judge_claimed(self, path: str, claims: list[tuple[Holding, str]]) -> Violation | None:
        own = [claim for claim in claims if self._actor.owns(claim[0].owner)]
        others = [claim for claim in claims if claim not in own]
        groups = {holding.experiment for holding, _ in claims}
        one_experiment = len(groups) == 1 and "" not in groups
        if len({holding.owner for holding, _ in claims}) > 1 and not one_experiment:
            reason, (holding, pattern) = OWNERSHIP_CONFLICT, others[0]
        elif not own:
            reason, (holding, pattern) = OWNED_BY_OTHER, others[0]
        elif any(self._may_work_here(holding) for holding, _ in own):
            return None
        else:
            reason, (holding, pattern) = WRONG_WORKTREE, own[0]
        return Violation(path, reason, holding.owner, holding.task, pattern)

    def _may_work_here(self, holding: Holding) -> bool:
        """Rivals share paths, so each may write them only in its own worktree."""
        if self._site is None or not holding.experiment:
            return True
        return self._host is not None and self._host.task == holding.task
