"""May this be written? Every door asks `Fence.verdict`, and brings it only facts."""

from __future__ import annotations

from taskfence.core import acts, layout
from taskfence.core.patterns.shapes import path_key
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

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
DESTROYS_FOREIGN_WORK = "destroys_foreign_work"
REASONS = (
    POLICY_FILE,
    WRONG_WORKTREE,
    SHARED_ARTIFACT,
    OWNERSHIP_CONFLICT,
    OWNED_BY_OTHER,
    OUTSIDE_CLAIM,
    SKILL_READ_ONLY,
)


_MOST_GROUPS = 4


class Violation(Value):
    """`owner` and `task` say whose the path or worktree is. `rule` is the pattern or skill."""

    path: str
    reason: str
    owner: str = ""
    task: str = ""
    rule: str = ""

    def is_misplaced(self, actor: Actor) -> bool:
        """Whether the fault is only that the actor wrote outside their own worktree."""
        return self.reason == WRONG_WORKTREE and actor.owns(self.owner)

    def as_json(self) -> dict[str, str | None]:
        return {
            "path": self.path,
            "reason": self.reason,
            "owner": self.owner or None,
            "task": self.task or None,
        }


def grouped(violations: Iterable[Violation]) -> list[list[Violation]]:
    """Those with one cause, for as many causes as a refusal explains."""
    groups: dict[tuple[str, ...], list[Violation]] = {}
    for each in violations:
        groups.setdefault((each.reason, each.owner, each.task, each.rule), []).append(each)
    return list(groups.values())[:_MOST_GROUPS]


class Site:
    """Facts about the checkout that a write lands in; as they stand here, a plain and clean one.

    An answer may cost a git process, so each question is put only when the verdict depends on it.
    """

    worktree = ""  # Empty for the main checkout.

    def worktree_exists(self, name: str) -> bool:
        return True

    def ignored(self, paths: Collection[str]) -> Collection[str]:
        return ()

    def stopped_merge(self) -> tuple[Collection[str], Collection[str]]:
        """The paths that it left in conflict, and all that it brought in."""
        return (), ()

    def undoable(self, path: str, act: str) -> bool:
        return False


class Content:
    """Facts about what the paths will hold. A door that cannot know gives this class as it is."""

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        """Those that end up as the integration branch has them, and so overwrite nothing there."""
        return ()

    def only_moves_contract(self, task: str) -> bool:
        return True


class Fence:
    """The rules as they apply to one actor at one site. A range of commits has no site."""

    def __init__(self, board: Board, actor: Actor, site: Site | None = None) -> None:
        self._board = board
        self._actor = actor
        self._site = site
        self._host = board.worktree_holder(site.worktree) if site else None
        self._read_only_skill = board.read_only_skill(actor.name) if site else ""
        self._homes = self._worktrees_to_stay_in()

    def verdict(self, writes: Mapping[str, str], content: Content | None = None) -> list[Violation]:
        """Why the actor may not do these `acts` to these paths. Empty means that it may."""
        content = content or Content()
        found = {path: violation for path in writes if (violation := self.judge(path))}
        exemptions: tuple[Callable[[], Iterable[str]], ...] = (
            lambda: self._ended_contracts(found, writes, content),
            lambda: self._ignored(found, writes),
            lambda: self._settled(found, writes),
            lambda: self._restored(found, content),
            lambda: self._undone(found, writes),
        )
        for exemption in exemptions:
            for path in list(exemption()) if found else ():
                found.pop(path, None)
        return list(found.values())

    def verdict_on(
        self, act: str, paths: Iterable[str], content: Content | None = None
    ) -> list[Violation]:
        return self.verdict(dict.fromkeys(paths, act), content)

    def judge(self, path: str) -> Violation | None:
        """What the contracts say, before any exemption. The first rule that applies decides."""
        board = self._board
        key = path_key(path, board.fold_case)
        if board.is_policy(path):
            return self._judge_policy(path, key)
        if trespass := self.trespass(path):
            return trespass
        if board.problems:
            return Violation(path, CONTRACT_BROKEN)
        if self._read_only_skill:
            return Violation(path, SKILL_READ_ONLY, rule=self._read_only_skill)
        claims = board.claims_on(path)
        if self._homes:
            claimants = [holding.task for holding, _ in claims]
            home = next((own for own in self._homes if own.task in claimants), self._homes[0])
            return Violation(path, WRONG_WORKTREE, home.owner, home.task)
        if board.merge_rule(path) and self._works_apart():
            return None
        if pattern := board.shared_pattern(path):
            return self._judge_shared(path, pattern)
        if claims:
            return self._judge_claimed(path, claims)
        if board.unowned_is_denied and not self._actor.is_integrator:
            return Violation(path, OUTSIDE_CLAIM)
        return None

    def trespass(self, path: str = ".") -> Violation | None:
        """Why the actor may change nothing at all at this site."""
        if self._host and not self._actor.owns(self._host.owner):
            return Violation(path, WRONG_WORKTREE, self._host.owner, self._host.task)
        return None

    def _ended_contracts(
        self, found: Mapping[str, Violation], writes: Mapping[str, str], content: Content
    ) -> Iterable[str]:
        """A task may move its own contract to `done/`, which ends its claim."""
        for path in [path for path, violation in found.items() if violation.reason == POLICY_FILE]:
            holding = self._board.holding(layout.contract_id(path, layout.TASKS_FOLDER))
            if not holding or not self._actor.owns(holding.owner) or self._read_only_skill:
                continue
            done = layout.done_file(holding.task)
            is_moved = done in writes and writes[path] not in (acts.EDIT, acts.REPLACE)
            if is_moved and content.only_moves_contract(holding.task):
                yield from (path, done)

    def _ignored(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        """An ignored file is anyone's, until somebody would make git track it."""
        if self._site is None or self.trespass():
            return ()
        files = [path for path in found if writes[path] not in acts.RECORDING]
        return self._site.ignored([path for path in files if not self._board.is_policy(path)])

    def _settled(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        """Whoever merges must edit the conflicts, or give up. The commit that ends it is judged."""
        if self._site is None or all(writes[path] == acts.COMMIT for path in found):
            return
        conflicted, brought_in = self._site.stopped_merge()
        # In a checkout that others share, a stopped merge may be somebody else's.
        is_merger = self._actor.owns(self._host.owner) if self._host else self._actor.is_integrator
        for path, violation in found.items():
            if writes[path] in acts.DISCARDING:
                is_excused = path in brought_in and (is_merger or writes[path] == acts.ABORT)
            else:
                may_edit = is_merger and violation.reason in (OWNED_BY_OTHER, SHARED_ARTIFACT)
                is_excused = path in conflicted and (may_edit or writes[path] == acts.STAGE)
            if is_excused:
                yield path

    def _restored(self, found: Mapping[str, Violation], content: Content) -> Iterable[str]:
        """Putting a path back as the integration branch has it harms nobody."""
        return () if self.trespass() or self._read_only_skill else content.as_on_trunk(found)

    def _undone(self, found: Mapping[str, Violation], writes: Mapping[str, str]) -> Iterable[str]:
        undoing = [path for path in found if writes[path] in (*acts.DISCARDING, acts.REMOVE)]
        return [path for path in undoing if self._site and self._site.undoable(path, writes[path])]

    def _worktrees_to_stay_in(self) -> list[Holding]:
        if self._site is None or self._host or self._actor.is_integrator:
            return []
        tasks = self._board.confining_tasks(self._actor.name)
        return tasks if all(self._site.worktree_exists(task.worktree) for task in tasks) else []

    def _works_apart(self) -> bool:
        """Whether this is a task's work, on a branch that a merge will join to the others."""
        is_apart = self._site is None or bool(self._site.worktree)
        return is_apart and bool(self._host or self._board.tasks_of(self._actor.name))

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
