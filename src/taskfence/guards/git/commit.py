"""The commit gate: may this actor commit what is in the index?"""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.core.text import command, listed, step
from taskfence.git import operations
from taskfence.guards.git.changes import Change

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.git.merges import Merge


class PendingCommit:
    def __init__(self, guarded: GuardedCheckout, index_file: str = "") -> None:
        self._guarded = guarded
        git = guarded.checkout.git
        self._git = git.with_env(GIT_INDEX_FILE=index_file) if index_file else git
        self._change = Change(self._git, "HEAD")
        self.staged = self._change.paths()
        self.merging = operations.merge_heads(guarded.checkout)
        self._merge = self._merge_of(self.merging or operations.squashed_heads(guarded.checkout))

    def judge(self, actor: Actor, unstaged: Collection[str] = ()) -> list[Violation]:
        """`unstaged` are paths that a command line will add to the index before it commits."""
        violations, written = self._judge_index(actor)
        violations = [each for each in violations if each.path not in unstaged]
        violations += self._guarded.fence(actor).judge_all(unstaged, lambda _task: True)
        return violations or self._judge_contracts(written, unstaged)

    def refusal(self, actor: Actor, violations: list[Violation], here: str) -> Refused:
        """`here` is the folder in which the reader will paste its commands."""
        from taskfence.guards.denials import Denial

        checkout, board = self._guarded.checkout, self._guarded.board
        refused = [violation.path for violation in violations]
        if self._merge and (owner := self._merge.owner_behind(refused[0], actor)):
            give_up = command("git", "-C", checkout.root, "reset", "--merge")
            return Denial(checkout, board, owner, violations, here).refusal(
                f"refused to merge {owner.name}'s branch, which changes {listed(refused)}.",
                step("To give up this merge, and all that is staged with it", give_up),
            )
        denial = Denial(checkout, board, actor, violations, here)
        has_own_paths = len(refused) < len(self.staged)
        if has_own_paths and (go_on := operations.way_to_continue(checkout)):
            unstage = denial.spelling.git("restore --staged", refused)
            return denial.refusal(
                f"refused to commit {listed(refused)}; the patch is applied and staged.",
                step("To commit your own paths alone", unstage, go_on),
            )
        return denial.of_commit(self.staged, self.merging)

    def _merge_of(self, incoming: list[str]) -> Merge | None:
        if not incoming:
            return None
        from taskfence.guards.git.merges import Merge

        return Merge(self._guarded, self._git, incoming, self.staged)

    def _judge_index(self, actor: Actor) -> tuple[list[Violation], Collection[str]]:
        """The violations, and the paths that the commit writes."""
        if self._merge is None:
            violations = self._change.judge(self._guarded.fence(actor), self.staged)
            return self._without_restorations(violations), self.staged
        violations, written = self._merge.judge(actor), self._merge.written
        if self.merging:
            return violations, written
        # A squash records no second parent, so what it leaves out is not lost.
        staged = set(self.staged)
        return [each for each in violations if each.path in staged], written & staged

    def _without_restorations(self, violations: list[Violation]) -> list[Violation]:
        if not violations:
            return violations
        from taskfence.guards.repairs import trunk_versions

        for version in trunk_versions(self._guarded):
            violations = self._change.unlike(version, violations)
        return violations

    def _judge_contracts(self, written: Iterable[str], on_disk: Collection[str]) -> list[Violation]:
        paths = [path for path in (*written, *on_disk) if layout.is_inside(path, layout.FOLDER)]
        if not paths:
            return []
        from taskfence.guards.git.contract_check import judge_contracts
        from taskfence.store.state import State

        return judge_contracts(State(self._guarded.checkout), self._change, paths, on_disk)


def pending_in_hook(guarded: GuardedCheckout) -> PendingCommit:
    """The commit that git is making, which `commit -a` and `commit PATH` build in another index."""
    index_file = os.environ.get("GIT_INDEX_FILE", "")
    return PendingCommit(guarded, index_file and os.path.abspath(index_file))
