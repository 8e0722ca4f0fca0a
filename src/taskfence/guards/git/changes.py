"""Changes whose content git can tell, as facts for the core."""

from __future__ import annotations

from taskfence.core import acts, layout
from taskfence.core.ownership import Content
from taskfence.git import objects, working_tree

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping

    from taskfence.core.ownership import Fence, Violation
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout

INDEX = ""


class TreeChange(Content):
    """From the commit or tree `old` to the commit `new`, or to the `INDEX` that `git` sees.

    `trunk_versions` gives the versions of the integration branch that it may put back.
    """

    def __init__(
        self,
        git: Git,
        old: str,
        new: str = INDEX,
        trunk_versions: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        self.git = git
        self.old = old
        self.new = new
        self._trunk_versions = trunk_versions

    def paths(self) -> list[str]:
        if self.new == INDEX:
            return working_tree.staged_paths(self.git, self.old)
        return objects.changed_paths(self.git, self.old, self.new)

    def judge(self, fence: Fence, paths: Collection[str]) -> list[Violation]:
        return fence.verdict_on(acts.COMMIT, paths, self)

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        differing = set(paths)
        for version in filter(None, self._trunk_versions()):
            differing.intersection_update(TreeChange(self.git, version, self.new).paths())
        return set(paths) - differing

    def only_moves_contract(self, task: str) -> bool:
        live, done = layout.task_file(task), layout.done_file(task)
        before, left, after = (
            objects.object_id(self.git, name)
            for name in (f"{self.old}:{live}", f"{self.new}:{live}", f"{self.new}:{done}")
        )
        return bool(before) and before == after and not left


class Restoration(Content):
    """`git restore --source`, with the revision that each path is taken from.

    A refused delivery or push asks for just that.
    """

    def __init__(self, guarded: GuardedCheckout, sources: Mapping[str, str]) -> None:
        self._guarded = guarded
        self._sources = sources

    def as_on_trunk(self, paths: Collection[str]) -> Collection[str]:
        """Only paths that the branch has changed, and that hold no uncommitted work."""
        guarded, git = self._guarded, self._guarded.checkout.git
        strayed = unlike_trunk(guarded, "HEAD").intersection(paths, self._sources)
        restored: set[str] = set()
        for source in {self._sources[path] for path in strayed}:
            if commit := objects.commit_id(git, source):
                taken = {path for path in strayed if self._sources[path] == source}
                restored |= taken - unlike_trunk(guarded, commit)
        return restored and restored.difference(working_tree.dirty_paths(git))


def trunk_versions(guarded: GuardedCheckout) -> set[str]:
    """The integration branch as it is, and as it was when this checkout's branch left it."""
    git, cache = guarded.checkout.git, guarded.cache
    if not cache.trunk or not objects.commit_id(git, "HEAD"):
        return set()
    return {cache.trunk, objects.merge_base(git, "HEAD", *cache.trunk_tips) or cache.trunk}


def unlike_trunk(guarded: GuardedCheckout, commit: str) -> set[str]:
    """The paths that `commit` has as neither of the `trunk_versions` does."""
    git, versions = guarded.checkout.git, trunk_versions(guarded)
    differences = [set(objects.changed_paths(git, each, commit)) for each in versions]
    return set.intersection(*differences) if differences else set()
