"""What a line cannot stand without: the opener of its block, a body, or the comma before it.

No language is parsed. Where indentation and signs leave a doubt, a line needs nothing.
"""

from __future__ import annotations

from itertools import pairwise

from taskfence.core.lines import text
from taskfence.core.lines.undoing import undo
from taskfence.core.lines.weave import NO_CHANGE, PROPOSED, Stake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Iterable, Iterator, Sequence, Set

    from taskfence.core.lines.undoing import Undone
    from taskfence.core.lines.weave import AuthorOf, Line, Weave

_OPENING_SIGNS = (b":", b"(", b"[", b"{", b">")


def needed_by(weave: Weave, changes: Set[int]) -> list[Stake]:
    """Other changes' lines that the lines of these changes need."""
    if weave.changes() <= changes:
        return []
    return _missed_in(weave, [weave.lines[at] for at in weave.chosen(changes)])


def undo_the_unneeded(
    weave: Weave, changes: Set[int], author_of: AuthorOf, spared: Container[int] = ()
) -> tuple[Set[int], Undone]:
    """Returns those that can go. A change stays whole if a line that stays needs a line of it."""
    kept: list[Stake] = []
    while True:
        result = undo(weave, PROPOSED, changes, author_of, spared)
        if not (needed := _staying(weave, result.weave, changes)):
            return changes, result.replace(kept=[*kept, *result.kept])
        changes = changes - {each.change for each in needed}
        kept += needed


def maker_of_the_file(weave: Weave, changes: Set[int]) -> int:
    """The other change that made the file, if these alone would be a fragment of it."""
    files = [line for line in weave.lines if line.is_the_file]
    if any(line.in_head or line.adder in changes for line in files):
        return NO_CHANGE
    return next((line.adder for line in files if not line.state), NO_CHANGE)


def _staying(weave: Weave, after: Weave, undone: Set[int]) -> list[Stake]:
    missed = _missed_in(weave, [line for line in after.lines if not line.state])
    needers = {each.change: each.by for each in missed if each.change in undone}
    lines = (line for line in weave.lines if line.adder in needers and not line.state)
    return [
        Stake(line.adder, needers[line.adder], text.shown(line.text))
        for line in lines
        if line.text.strip()
    ]


def _missed_in(weave: Weave, version: Sequence[Line]) -> list[Stake]:
    """The present lines that `version` lacks, though an added line there needs them."""
    present, kept = [line for line in weave.lines if not line.state], set(version)
    needs = {
        needed: line
        for line, needed in (*_in_blocks(present, version), *_after_commas(present, version))
        if line.adder and line in kept and needed not in kept
    }
    return [Stake(each.adder, line.adder, text.shown(each.text)) for each, line in needs.items()]


def _in_blocks(present: Sequence[Line], version: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """A line needs the opener of a new block, and an opener some line to follow it."""
    openers, in_version, still_there = _openers(present), _openers(version), set(present)
    old_blocks = {opener for line, opener in openers.items() if line.in_head}
    with_a_body = set(in_version.values())
    for line, opener in openers.items():
        former = in_version.get(line)
        is_reworded = former and former not in still_there and _depth(former) == _depth(opener)
        if not (opener in old_blocks or is_reworded):
            yield line, opener
        if opener not in with_a_body:
            yield opener, line


def _after_commas(present: Sequence[Line], version: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """Each line with the one above it, if the version has that without its comma."""
    with_comma = {line: above.text + b"," for above, line in pairwise(version)}
    for above, line in pairwise(present):
        if with_comma.get(line) == above.text:
            yield line, above


def _openers(lines: Iterable[Line]) -> dict[Line, Line]:
    """For each line, the nearest above it that is indented less, if that opens a block."""
    found = {}
    above: list[tuple[int, Line | None]] = []
    for line in (each for each in lines if each.text.strip()):
        depth = _depth(line)
        above = [each for each in above if each[0] < depth]
        if above and (opener := above[-1][1]):
            found[line] = opener
        code = line.text.partition(b" #")[0].partition(b" //")[0].rstrip()
        above.append((depth, line if code.endswith(_OPENING_SIGNS) else None))
    return found


def _depth(line: Line) -> int:
    return len(line.text) - len(line.text.lstrip())
