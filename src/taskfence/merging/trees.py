"""Merging two commits as git does, and then by the rules of `[merge]`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from taskfence.core.board import Board
from taskfence.core.merge_rules import DRIVEN_KINDS, NUMBERED, RUN, MergeRule
from taskfence.git import objects, three_way
from taskfence.git.process import Git
from taskfence.git.three_way import BASE, OURS, THEIRS, TreeMerge
from taskfence.merging import joining, numbers
from taskfence.merging.versions import NotJoined, Versions


class BlobIds(NamedTuple):
    """An id is empty where that commit has no such file."""

    ours: str
    base: str
    theirs: str


@dataclass(frozen=True)
class Clash:
    """Why a path is in conflict. With no `cause`, both sides changed the same lines."""

    cause: str = ""
    blobs: BlobIds | None = None  # If it is about content.
    same_number_as: str = ""


@dataclass
class Joined:
    """`tree` is git's own result. The rules put `contents` in it, and have `to_remake` made."""

    tree: str
    conflicts: dict[str, Clash]
    contents: dict[str, bytes] = field(default_factory=dict)
    to_remake: dict[str, Versions] = field(default_factory=dict)


class Merger:
    """It reads each version of a file once, however many merges that is in.

    Without a board there are no rules. With `any_layout`, `contents` are not fit to commit.
    """

    def __init__(self, git: Git, board: Board | None, any_layout: bool = False) -> None:
        self._git, self._board, self._any_layout = git, board, any_layout
        self._ids: dict[str, str] = {}  # By `COMMIT:PATH`; empty if there is no such file.
        self._contents = {"": b""}

    def merge(self, ours: str, theirs: str) -> Joined:
        git, board = self._git, self._board
        by_git = three_way.merge_commits(git, ours, theirs)
        joined = Joined(by_git.tree, {path: _clash(by_git, path) for path in by_git.stages})
        if board is None or not board.merge_rules:
            return joined
        base = cache(lambda: objects.merge_base(git, ours, theirs) or objects.empty_tree(git))
        rules = {
            path: rule
            for path in (*by_git.changed_twice, *by_git.stages)
            if (rule := board.merge_rule(path)) and rule.kind in DRIVEN_KINDS
        }
        unseen = rules.keys() - joined.conflicts.keys()
        clean = self._blobs_of(unseen, (ours, base(), theirs)) if unseen else {}
        for path, rule in rules.items():
            if blobs := clean.get(path) or joined.conflicts.get(path, Clash()).blobs:
                self._apply(rule, path, blobs, joined)
        if any(kind == NUMBERED for kind, _ in board.merge_rules.values()):
            for path, rival in _number_clashes(git, board, base(), ours, joined.tree).items():
                joined.conflicts.setdefault(path, Clash(same_number_as=rival))
        return joined

    def read(self, blobs: BlobIds) -> Versions:
        unread = {blob for blob in blobs if blob not in self._contents}
        self._contents |= objects.read_blobs(self._git, unread)
        return Versions(*(self._contents[blob] for blob in blobs))

    def _apply(self, rule: MergeRule, path: str, blobs: BlobIds, joined: Joined) -> None:
        joined.conflicts.pop(path, None)
        versions = self.read(blobs)
        if rule.kind == RUN:
            joined.to_remake[path] = versions
            return
        try:
            content = joining.join(self._git, rule.kind, path, versions, self._any_layout)
            joined.contents[path] = content
        except NotJoined as cause:
            joined.conflicts[path] = Clash(str(cause), blobs)

    def _blobs_of(self, paths: Iterable[str], commits: tuple[str, ...]) -> dict[str, BlobIds]:
        """For each that both sides have under that name. A renamed one stays as git merged it."""
        names = {path: [f"{each}:{path}" for each in commits] for path in paths if "\n" not in path}
        unknown = [name for each in names.values() for name in each if name not in self._ids]
        found = objects.find_blobs(self._git, unknown)
        self._ids |= {name: found[name].id if name in found else "" for name in unknown}
        blobs = {path: BlobIds(*map(self._ids.__getitem__, each)) for path, each in names.items()}
        return {path: each for path, each in blobs.items() if each.ours and each.theirs}


def _clash(by_git: TreeMerge, path: str) -> Clash:
    stages = by_git.stages[path]
    if path in by_git.causes or not {OURS, THEIRS} <= stages.keys():
        return Clash(by_git.causes.get(path, "renamed or deleted"))
    are_files = all(entry.mode.startswith("100") for entry in stages.values())
    if not are_files or (BASE not in stages and stages[OURS].mode != stages[THEIRS].mode):
        return Clash("two kinds of file, or two targets")
    base = stages[BASE].id if BASE in stages else ""
    return Clash(blobs=BlobIds(stages[OURS].id, base, stages[THEIRS].id))


def _number_clashes(git: Git, board: Board, base: str, ours: str, tree: str) -> dict[str, str]:
    if not any(numbers.numbered(board, path) for path in objects.changed_paths(git, ours, tree)):
        return {}
    old, before, after = (objects.all_entries(git, each).keys() for each in (base, ours, tree))
    arriving = sorted(after - before)
    folders = tuple({entry.folder for path in arriving if (entry := numbers.numbered(board, path))})
    present = sorted(path for path in after & before if path.startswith(folders))
    return numbers.clashes(board, arriving, present, old)
