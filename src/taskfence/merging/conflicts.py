"""Which checkouts' work would not merge, with each other's or with the integration branch."""

import os
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property

from taskfence.core.board import Board
from taskfence.core.layout import is_inside
from taskfence.core.patterns.shapes import anchors_above
from taskfence.core.value import Value
from taskfence.git import commits, history, objects, operations, snapshots, working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.snapshots import ScratchObjects
from taskfence.merging import joining, numbers, trees
from taskfence.merging.sides import KnownChanges
from taskfence.merging.trees import Clash
from taskfence.messages.merges import TRUNK, NewConflict
from taskfence.system import storage

WORKERS = 4


class Footprint(Value):
    """What one side has changed: enough to tell that two sides cannot conflict."""

    marks: frozenset[object]  # Files, folders that are gone, and numbers that are taken.
    folders: frozenset[str]

    @classmethod
    def of(cls, board: Board | None, paths: Iterable[str]) -> "Footprint":
        paths = set(paths)
        entries = filter(None, (numbers.numbered(board, path) for path in paths)) if board else ()
        folders = {folder for path in paths for folder in anchors_above(path)[1:-1]}
        return cls(frozenset({*paths, *(entry.slot for entry in entries)}), frozenset(folders))

    def meets(self, other: "Footprint") -> bool:
        return bool(self.marks & (other.marks | other.folders) or other.marks & self.folders)


def conflicts_of_write(
    known: KnownChanges, others: list[Checkout], paths: Collection[str]
) -> list[NewConflict]:
    """Those in `paths`, with the trunk and with `others`. It brings `known` up to date."""
    written = Footprint.of(known.board, paths)
    with comparison(known.here, known.board, known.trunk) as compared:
        own = Contribution(compared, known.here)
        known.renew_trunk(own.head, own.trunk_changes)

        def conflicts_with(other: Checkout) -> dict[str, Clash]:
            asked_at, theirs = known.forget(other), Contribution(compared, other)
            known.renew(other, asked_at, theirs.changes)
            is_near = written.meets(Footprint.of(known.board, theirs.changes))
            return compared.between(theirs, own) if is_near else {}

        found = {TRUNK: own.against_trunk}
        with ThreadPoolExecutor(WORKERS) as pool:
            roots = (other.root for other in others)
            found.update(zip(roots, pool.map(conflicts_with, others), strict=True))
        if others:
            known.list_trunk()  # Now, so that a later write of a new file starts no process.
        return [
            NewConflict(path, side, compared.lines_of(clash), clash.cause, clash.same_number_as)
            for side, clashes in found.items()
            for path, clash in sorted(clashes.items())
            if any(is_inside(each, path) for each in paths)
        ]


@contextmanager
def comparison(checkout: Checkout, board: Board | None, trunk: str) -> Iterator["Comparison"]:
    with snapshots.scratch_objects(checkout) as scratch:
        yield Comparison(scratch, board, trunk)


class Comparison:
    """Nothing that it makes reaches the repository. `trunk` is the integration branch's tip."""

    def __init__(self, scratch: ScratchObjects, board: Board | None, trunk: str) -> None:
        self.scratch, self.git, self.board, self.trunk = scratch, scratch.git, board, trunk
        self.merger = trees.Merger(self.git, board, any_layout=True)
        self._trunk_changes: dict[str, list[str]] = {}

    def trunk_changes(self, fork: str) -> list[str]:
        if fork not in self._trunk_changes:
            is_same = fork in ("", self.trunk)
            self._trunk_changes[fork] = (
                [] if is_same else snapshots.changes(self.git, fork, self.trunk)
            )
        return self._trunk_changes[fork]

    def lines_of(self, clash: Clash) -> list[joining.LineRange]:
        """In their side's version of the file."""
        if not clash.blobs:
            return []
        return joining.lines_in_conflict(self.git, self.merger.read(clash.blobs))

    def between(self, first: "Contribution", second: "Contribution") -> dict[str, Clash]:
        """With `second` as their side. Those that share no path are not merged."""
        if not first.footprint.meets(second.footprint):
            return {}
        found = self.merger.merge(first.commit, second.commit).conflicts
        # One side's conflict with the integration branch is not the fault of another that merely
        # holds that branch's commits.
        for one, other in ((first, second), (second, first)):
            if not found or one.fork == other.fork:
                break
            inherited = self.merger.merge(other.fork, one.commit).conflicts
            for path, clash in inherited.items():
                if other.changes.isdisjoint((path, clash.same_number_as)):
                    found.pop(path, None)
        return found


class Contribution:
    """A checkout's commits, uncommitted edits and new files. Git is asked only when it must be."""

    def __init__(self, comparison: Comparison, checkout: Checkout) -> None:
        self._comparison, self._git, self.checkout = comparison, comparison.git, checkout
        self.head = head = objects.commit_id(checkout.git, "HEAD")
        merging = operations.being_merged(checkout)
        self._parents = [head, *merging] if head else []
        self._landed_base = comparison.board.landed_base(checkout.name) if comparison.board else ""
        self._dirty = working_tree.dirty_paths(checkout.git) if head else {}

    @cached_property
    def version(self) -> int:
        """A checksum that changes with HEAD, and with any uncommitted file."""
        files = [storage.signature(os.path.join(self.checkout.root, path)) for path in self._dirty]
        return storage.digest(
            ascii((self._parents, self._landed_base, self._dirty, files)).encode()
        )

    @cached_property
    def commit(self) -> str:
        if not self._dirty and len(self._parents) <= 1:
            return "".join(self._parents)
        untracked = [path for path, code in self._dirty.items() if code == working_tree.UNTRACKED]
        return self._comparison.scratch.commit_of(self.checkout, self._parents, untracked)

    @cached_property
    def fork(self) -> str:
        """Where it left the trunk. Empty for an unrelated history, such as that of gh-pages."""
        trunk = self._comparison.trunk
        if not self._parents or self._parents == [trunk]:
            return "".join(self._parents)
        return objects.merge_base(self._git, trunk, *self._parents)

    @cached_property
    def changes(self) -> set[str]:
        """A file that it changed and changed back counts: another branch may hold that change."""
        if not self.fork:
            return set()
        head, paths = self.head, set(self._dirty)
        # `commit` is slow to make, but only its tree shows which folders were deleted.
        has_deletions = any("D" in code for code in self._dirty.values())
        if (tip := self.commit if has_deletions else head) != self.fork:
            paths.update(snapshots.changes(self._git, self.fork, tip))
        if head != self.fork:
            paths.update(commits.paths_between(self._git, self.fork, head))
        return paths

    @cached_property
    def trunk_changes(self) -> list[str]:
        return self._comparison.trunk_changes(self.fork)

    @property
    def against_trunk(self) -> dict[str, Clash]:
        if operations.is_rebasing_from(self.checkout, self._comparison.trunk):
            return {}  # It is about to become the trunk.
        return self._on_trunk.conflicts if self._on_trunk else {}

    @cached_property
    def footprint(self) -> Footprint:
        """It includes the new names of changed files that the trunk has renamed."""
        comparison, merged = self._comparison, self._on_trunk
        moved = snapshots.changes(self._git, comparison.trunk, merged.tree) if merged else []
        return Footprint.of(comparison.board, [*self.changes, *moved])

    @cached_property
    def _on_trunk(self) -> trees.Joined | None:
        board = self._comparison.board
        if not self.changes:
            return None
        own = Footprint.of(board, self.changes)
        # A number may have been taken before the fork, if the trunk was merged in since.
        takes_numbers = len(own.marks) > len(self.changes)
        if not takes_numbers and not own.meets(Footprint.of(board, self.trunk_changes)):
            return None
        # After a squash the trunk has the work of the task below, and lacks its commits.
        base = history.existing_commit(self._git, self._landed_base)
        trunk = history.as_if_merged(self._git, self._comparison.trunk, [base] if base else [])
        return self._comparison.merger.merge(trunk, self.commit)
