"""Joining two changes to one file, by its rule."""

from contextlib import suppress
from difflib import SequenceMatcher
from typing import NamedTuple

from taskfence.core.merge_rules import KEYS, UNION
from taskfence.git import three_way
from taskfence.git.process import Git
from taskfence.git.three_way import Hunk
from taskfence.merging import keys
from taskfence.merging.keys import NotJoined as NotJoined


class Versions(NamedTuple):
    """`base` is empty if both sides added the file."""

    ours: bytes
    base: bytes
    theirs: bytes


def join(git: Git, kind: str, path: str, versions: Versions, any_layout: bool = False) -> bytes:
    """For a kind that takes the place of git's merge. Raises `NotJoined`."""
    if kind == KEYS:
        return keys.join(path, *versions, any_layout)
    if kind != UNION:
        return _draft(git, path, versions)
    if three_way.is_binary(*versions):
        raise NotJoined("it is binary")
    return three_way.with_both_sides(git, *versions)


def _draft(git: Git, path: str, versions: Versions) -> bytes:
    """What a `run` command starts from. With both sides in it, a lock file keeps their pins."""
    if three_way.is_binary(*versions):
        return versions.ours
    match three_way.merge_texts(git, *versions):
        case [bytes() as clean]:
            return clean
    with suppress(NotJoined):
        return keys.join(path, *versions)
    return versions.ours


def with_markers(git: Git, versions: Versions, size: str) -> bytes:
    """Both sides of a file that is in conflict, even where git alone would have seen none."""
    ours, base, theirs = versions
    if three_way.is_binary(ours, base, theirs):
        return versions.ours
    is_clean = len(three_way.merge_texts(git, ours, base, theirs)) == 1
    return three_way.with_markers(git, ours, b"" if is_clean else base, theirs, size)


def lines_in_conflict(git: Git, versions: Versions) -> list[tuple[int, int]]:
    """The first and last line of each conflict, as their version numbers them."""
    if three_way.is_binary(*versions):
        return []
    merged: list[bytes] = []
    spans = []
    for piece in three_way.merge_texts(git, *versions):
        start = len(merged)
        merged += (piece.theirs if isinstance(piece, Hunk) else piece).splitlines()
        if isinstance(piece, Hunk):
            spans.append((start, max(start, len(merged) - 1)))
    # The merged text has our clean changes too, which move the lines after them.
    own = versions.theirs.splitlines()
    blocks = SequenceMatcher(None, merged, own).get_matching_blocks()

    def number(line: int) -> int:
        there, here, _ = next(each for each in blocks if line < each.a + each.size or not each.size)
        return max(min(here + max(line - there, 0) + 1, len(own)), 1)

    return [(number(first), number(last)) for first, last in spans]
