"""Merging two commits as git does, and then by the rules of `[merge]`."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache

from taskfence.core.board import Board
from taskfence.core.merge_rules import DRIVEN_KINDS, NUMBERED, RUN, MergeRule
from taskfence.git import objects, three_way
from taskfence.git.process import Git
from taskfence.git.three_way import BASE, OURS, THEIRS, TreeMerge
from taskfence.merging import files, numbers
from taskfence.merging.files import NotJoined, Versions


@dataclass(frozen=True)
class Clash:
    """Why a path is in conflict. With no `cause`, both sides changed the same lines."""

    cause: str = ""
    blobs: tuple[str, ...] = ()  # Ours, the base's and theirs, if it is about content.
    same_number_as: str = ""


@dataclass
class Joined:
    """`tree` is git's own result. The rules put `contents` in it, and have `to_remake` made."""

    tree: str
    conflicts: dict[str, Clash]
    contents: dict[str, bytes] = field(default_factory=dict)
    to_remake: dict[str, tuple[str, ...]] = field(default_factory=dict)


def merge(git: Git, board: Board | None, ours: str, theirs: str) -> Joined:
    """Without a board there are no rules."""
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
    clean = _blobs_of(git, unseen, (ours, base(), theirs)) if unseen else {}
    for path, rule in rules.items():
        if blobs := clean.get(path) or joined.conflicts.get(path, Clash()).blobs:
            _apply(git, rule, path, blobs, joined)
    if any(kind == NUMBERED for kind, _ in board.merge_rules.values()):
        for path, rival in _number_clashes(git, board, base(), ours, joined.tree).items():
            joined.conflicts.setdefault(path, Clash(same_number_as=rival))
    return joined


def read(git: Git, blobs: tuple[str, ...]) -> Versions:
    contents = objects.read_blobs(git, set(filter(None, blobs)))
    return Versions(*(contents.get(blob, b"") for blob in blobs))


def _apply(git: Git, rule: MergeRule, path: str, blobs: tuple[str, ...], joined: Joined) -> None:
    joined.conflicts.pop(path, None)
    if rule.kind == RUN:
        joined.to_remake[path] = blobs
        return
    try:
        joined.contents[path] = files.join(git, rule.kind, path, read(git, blobs))
    except NotJoined as cause:
        joined.conflicts[path] = Clash(str(cause), blobs)


def _clash(by_git: TreeMerge, path: str) -> Clash:
    stages = by_git.stages[path]
    if path in by_git.causes or not {OURS, THEIRS} <= stages.keys():
        return Clash(by_git.causes.get(path, "renamed or deleted"))
    are_files = all(entry.mode.startswith("100") for entry in stages.values())
    if not are_files or (BASE not in stages and stages[OURS].mode != stages[THEIRS].mode):
        return Clash("two kinds of file, or two targets")
    return Clash(
        "", tuple(stages[each].id if each in stages else "" for each in (OURS, BASE, THEIRS))
    )


def _blobs_of(
    git: Git, paths: Iterable[str], commits: tuple[str, ...]
) -> dict[str, tuple[str, ...]]:
    """For each path that both sides have under that name. A renamed one stays as git merged it."""
    names = {path: [f"{commit}:{path}" for commit in commits] for path in paths if "\n" not in path}
    found = objects.find_blobs(git, [name for each in names.values() for name in each])
    return {
        path: (found[ours].id, found[base].id if base in found else "", found[theirs].id)
        for path, (ours, base, theirs) in names.items()
        if ours in found and theirs in found
    }


def _number_clashes(git: Git, board: Board, base: str, ours: str, tree: str) -> dict[str, str]:
    if not any(numbers.numbered(board, path) for path in objects.changed_paths(git, ours, tree)):
        return {}
    old, before, after = (objects.all_entries(git, each).keys() for each in (base, ours, tree))
    arriving = sorted(after - before)
    folders = tuple({entry.folder for path in arriving if (entry := numbers.numbered(board, path))})
    present = sorted(path for path in after & before if path.startswith(folders))
    return numbers.clashes(board, arriving, present, old)
