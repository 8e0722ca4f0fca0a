"""Judging a change between two versions of the tree."""

from __future__ import annotations

from taskfence.core import layout
from taskfence.git import objects, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.core.ownership import Fence, Violation
    from taskfence.git.process import Git

INDEX = ""


class Change:
    """From the commit or tree `old` to the commit `new`, or to the `INDEX` that `git` sees."""

    __slots__ = ("git", "new", "old")

    def __init__(self, git: Git, old: str, new: str = INDEX) -> None:
        self.git = git
        self.old = old
        self.new = new

    def paths(self) -> list[str]:
        if self.new == INDEX:
            return working_tree.staged_paths(self.git, self.old)
        return objects.changed_paths(self.git, self.old, self.new)

    def judge(self, fence: Fence, paths: Collection[str]) -> list[Violation]:
        return fence.judge_all(paths, self._only_moves_contract)

    def unlike(self, version: str, violations: list[Violation]) -> list[Violation]:
        """Without the paths that end up as `version` has them: they overwrite nothing there."""
        if not violations or not version:
            return violations
        differing = set(Change(self.git, version, self.new).paths())
        return [violation for violation in violations if violation.path in differing]

    def _only_moves_contract(self, task: str) -> bool:
        live, done = layout.task_file(task), layout.done_file(task)
        before, left, after = (
            objects.object_id(self.git, name)
            for name in (f"{self.old}:{live}", f"{self.new}:{live}", f"{self.new}:{done}")
        )
        return bool(before) and before == after and not left
