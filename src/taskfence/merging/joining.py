"""Joining two changes to one file, by its rule."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from difflib import SequenceMatcher
from functools import partial
from itertools import product, zip_longest
from typing import NamedTuple

from taskfence.core.merge_rules import KEYS, UNION
from taskfence.git import three_way
from taskfence.git.process import Git
from taskfence.git.three_way import ConflictHunk
from taskfence.merging import headings, keys
from taskfence.merging.edits import Edit, applied, edits, line_edits, without_repeats
from taskfence.merging.versions import NotJoined, Versions

# Given an edit of each side and the line after ours, it raises `NotJoined` unless both can be made.
_Check = Callable[[Edit[bytes], Edit[bytes], bytes], None]


class LineRange(NamedTuple):
    first: int
    last: int


def join(git: Git, kind: str, path: str, versions: Versions, any_layout: bool = False) -> bytes:
    """For a kind that takes the place of git's merge. Raises `NotJoined`.

    For `run` the result is a draft, which has both sides' pins for the command to start from.
    """
    if three_way.is_binary(*versions):
        raise NotJoined("it is binary, or in UTF-16")
    if kind == UNION:
        return versions.joined_by(partial(_by_lines, git, path, _check_union))
    if kind == KEYS:
        return _by_keys(git, path, versions, any_layout)
    with suppress(NotJoined):
        return _by_keys(git, path, versions, any_layout)
    return versions.joined_by(partial(_by_lines, git, path, _check_draft))


def _by_keys(git: Git, path: str, versions: Versions, any_layout: bool) -> bytes:
    match three_way.merge_texts(git, *versions):
        case [bytes() as by_git] if keys.is_sound(path, by_git, versions):
            return by_git
    return keys.join(path, *versions, any_layout)


def _by_lines(git: Git, path: str, check: _Check, versions: Versions) -> bytes:
    """Git's merge, and then both sides' edits wherever git sees a conflict."""
    pieces = three_way.merge_texts(git, *versions, with_base=True)
    lines: list[bytes] = []
    for piece, following in zip_longest(pieces, pieces[1:]):
        if isinstance(piece, bytes):
            lines.append(piece)
            continue
        assert isinstance(following, bytes), "clean text follows each hunk"
        old = _lines(piece.base)
        ours, theirs = without_repeats(
            edits(old, _lines(piece.ours)), edits(old, _lines(piece.theirs))
        )
        for mine, yours in product(ours, theirs):
            check(mine, yours, [*old, following][mine.end])
        lines += applied(old, _one_for_each_place(path, b"".join(lines), ours + theirs))
    joined = b"".join(lines)
    if len(pieces) > 1 and _brings_a_line_back(joined, versions):
        raise NotJoined("one side moves lines that the other changes")
    return joined


def _one_for_each_place(path: str, above: bytes, changes: list[Edit[bytes]]) -> list[Edit[bytes]]:
    texts: dict[tuple[int, int], bytes] = {}
    for edit in changes:
        place, text = (edit.start, edit.end), b"".join(edit.new)
        texts[place] = headings.joined(path, above, texts[place], text) if place in texts else text
    return [Edit(*place, (text,)) for place, text in texts.items()]


def _brings_a_line_back(joined: bytes, versions: Versions) -> bool:
    ours, base, theirs = (Counter(_lines(text)) for text in versions)
    removed = (line for line in base if not ours[line] or not theirs[line])
    gone = {line for line in removed if max(ours[line], theirs[line]) <= base[line]}
    return not gone.isdisjoint(_lines(joined))


def _check_union(ours: Edit[bytes], theirs: Edit[bytes], next_line: bytes) -> None:
    if not ours.overlaps(theirs):
        return
    if bool(ours.new) != bool(theirs.new):
        raise NotJoined("one side deletes lines that the other changes or adds among")
    # Each may put its entry in place of the same lines, such as "Nothing yet". An indented
    # line after them would continue only one of the two.
    if ours.new and (not ours.has_same_place(theirs) or next_line.startswith((b" ", b"\t"))):
        raise NotJoined("both sides change the same lines")


def _check_draft(ours: Edit[bytes], theirs: Edit[bytes], _next_line: bytes) -> None:
    """Two additions in one place may hold the same entry, which a lock file must not have twice."""
    if ours.overlaps(theirs) or ours.has_same_place(theirs):
        raise NotJoined("both sides changed the same lines")


def drops_their_change(made: bytes, versions: Versions) -> bool:
    """For a file that a command has made from our version alone.

    What follows from the sources, such as a new entry or a checksum, it has written anew. A line
    that they changed and that it left as ours, such as a pin, was theirs to keep.
    """
    result, ours, base, theirs = (text.splitlines() for text in (made, *versions))
    if result == ours:
        added, removed = set(theirs) - set(base), set(base) - set(theirs)
        if added - set(ours) or removed & set(ours):
            return True
    by_us, by_command = list(line_edits(base, ours)), list(line_edits(base, result))
    for edit in line_edits(base, theirs):
        if edit.new and not edit.only_adds:
            there = list(filter(edit.overlaps, by_command))
            is_kept = set(edit.new) <= {line for each in there for line in each.new}
            if not is_kept and there == list(filter(edit.overlaps, by_us)):
                return True
    return False


def with_markers(git: Git, versions: Versions, size: str) -> bytes:
    """Both sides of a file that is in conflict, even where git alone would have seen none."""
    ours, base, theirs = versions
    if three_way.is_binary(ours, base, theirs):
        return versions.ours
    is_clean = len(three_way.merge_texts(git, ours, base, theirs)) == 1
    return three_way.with_markers(git, ours, b"" if is_clean else base, theirs, size)


def lines_in_conflict(git: Git, versions: Versions) -> list[LineRange]:
    """As their version numbers them."""
    if three_way.is_binary(*versions):
        return []
    merged: list[bytes] = []
    spans = []
    for piece in three_way.merge_texts(git, *versions):
        start = len(merged)
        merged += (piece.theirs if isinstance(piece, ConflictHunk) else piece).splitlines()
        if isinstance(piece, ConflictHunk):
            spans.append(LineRange(start, max(start, len(merged) - 1)))
    # The merged text has our clean changes too, which move the lines after them.
    own = versions.theirs.splitlines()
    blocks = SequenceMatcher(None, merged, own).get_matching_blocks()

    def number(line: int) -> int:
        there, here, _ = next(each for each in blocks if line < each.a + each.size or not each.size)
        return max(min(here + max(line - there, 0) + 1, len(own)), 1)

    return [LineRange(number(span.first), number(span.last)) for span in spans]


def _lines(text: bytes) -> list[bytes]:
    return text.splitlines(keepends=True)
