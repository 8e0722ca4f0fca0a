"""The commit gate: may this actor commit what is in the index?"""

from __future__ import annotations

import os

from taskfence.core import layout
from taskfence.guards.changes import Change
from taskfence.repo import objects, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.guards.scene import Scene


class PendingCommit:
    def __init__(self, scene: Scene, index_file: str = "") -> None:
        self.scene = scene
        git = scene.checkout.git
        self.change = Change(git.with_env(GIT_INDEX_FILE=index_file) if index_file else git, "HEAD")
        self.staged = self.change.paths()
        self.merging = storage.read_line(f"{scene.checkout.git_dir}/MERGE_HEAD").split()

    def judge(self, actor: Actor, unstaged: Collection[str] = ()) -> list[Violation]:
        """`unstaged` are paths that a command line will add to the index before it commits."""
        fence = self.scene.fence(actor)
        if self.merging:
            from taskfence.guards.merges import judge_merge

            violations, written = judge_merge(self, actor, self.merging)
        else:
            written = self.staged
            violations = self._still_refused(actor, self.change.judge(fence, written))
        violations = [each for each in violations if each.path not in unstaged]
        violations += fence.judge_all(unstaged, lambda _task: True)
        contracts = [
            path for path in (*written, *unstaged) if layout.is_inside(path, layout.FOLDER)
        ]
        if contracts and not violations:
            from taskfence.guards.contract_check import judge_contracts
            from taskfence.repo.state import State

            return judge_contracts(State(self.scene.checkout), self.change, contracts, unstaged)
        return violations

    def _still_refused(self, actor: Actor, violations: list[Violation]) -> list[Violation]:
        """Putting a path back as the integration branch has it, or had it, harms nobody."""
        trunk = self.scene.snapshot.trunk
        if violations and trunk and (head := objects.commit_id(self.change.git, "HEAD")):
            violations = self.change.unlike(trunk, violations)
            violations = self.change.unlike(
                objects.merge_base(self.change.git, trunk, head), violations
            )
        if violations and (squashed := self._squashed_commit()):
            from taskfence.guards.merges import judge_merge

            refused = {each.path for each in judge_merge(self, actor, [squashed])[0]}
            return [each for each in violations if each.path in refused]
        return violations

    def _squashed_commit(self) -> str:
        """`merge --squash` leaves no MERGE_HEAD, only a message that names the newest commit."""
        for line in storage.read_line(f"{self.scene.checkout.git_dir}/SQUASH_MSG").split("\n")[:3]:
            if line.startswith("commit "):
                return objects.commit_id(self.change.git, line.split()[1])
        return ""


def pending_in_hook(scene: Scene) -> PendingCommit:
    """The commit that git is making, which `commit -a` and `commit PATH` build in another index."""
    index_file = os.environ.get("GIT_INDEX_FILE", "")
    pending = PendingCommit(scene, index_file and os.path.abspath(index_file))
    # In pre-merge-commit there is no MERGE_HEAD yet.
    pending.merging += [
        commit
        for name in os.environ
        if name.startswith("GITHEAD_")
        and (commit := name[len("GITHEAD_") :]) not in pending.merging
    ]
    return pending
