"""What a line cannot stand without: the line that opens its block, and the comma before it.

No language is parsed. Where indentation and signs leave a doubt, a line needs nothing.
"""

from __future__ import annotations

from itertools import pairwise

from taskfence.core.lines import text
from taskfence.core.lines.weave import NO_CHANGE, Stake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence, Set

    from taskfence.core.lines.weave import Line, Weave

_OPENING_SIGNS = (b":", b"(", b"[", b"{", b">")


def needed_by(weave: Weave, changes: Set[int]) -> list[Stake]:
    """Other changes' lines that the lines of these changes need."""
    if weave.changes() <= changes:
        return []
    return _missed_in(weave, [weave.lines[at] for at in weave.chosen(changes)])


def staying(weave: Weave, after: Weave, undone: Set[int]) -> list[Stake]:
    """All lines of those undone changes, a line of which is needed by one that is left `after`."""
    missed = _missed_in(weave, [line for line in after.lines if not line.state])
    needers = {each.change: each.by for each in missed if each.change in undone}
    lines = (line for line in weave.lines if line.adder in needers and not line.state)
    return [
        Stake(line.adder, needers[line.adder], text.shown(line.text))
        for line in lines
        if line.text.strip()
    ]


def maker_of_the_file(weave: Weave, changes: Set[int]) -> int:
    """The other change that made the file, if these alone would be a fragment of it."""
    files = [line for line in weave.lines if line.is_the_file]
    if any(line.in_head or line.adder in changes for line in files):
        return NO_CHANGE
    return next((line.adder for line in files if not line.state), NO_CHANGE)


def _missed_in(weave: Weave, version: Sequence[Line]) -> list[Stake]:
    """The present lines that `version` lacks, though an added line there needs them."""
    kept = set(version)
    needs = {
        needed: line
        for line, needed in (*_in_new_blocks(weave, kept), *_after_new_commas(weave, version))
        if line.adder and line in kept and needed not in kept
    }
    return [Stake(each.adder, line.adder, text.shown(each.text)) for each, line in needs.items()]


def _in_new_blocks(weave: Weave, kept: Set[Line]) -> Iterator[tuple[Line, Line]]:
    """Each line with its opener. A block around committed lines has only a new first line."""
    openers: dict[Line, Line] = {}
    committed: set[Line] = set()
    above: list[tuple[int, Line]] = []
    for line in weave.lines:
        # A committed line counts too if the version has replaced it.
        if not line.text.strip() or (line.state and (line in kept or not line.in_head)):
            continue
        depth = len(line.text) - len(line.text.lstrip())
        around = [each for each in above if each[0] < depth]
        if line.in_head:
            committed.update(opener for _, opener in around)
        elif around:
            openers[line] = around[-1][1]
        if not line.state:
            above = [*around, (depth, line)]
    for line, opener in openers.items():
        code = opener.text.partition(b" #")[0].partition(b" //")[0].rstrip()
        if opener not in committed and code.endswith(_OPENING_SIGNS):
            yield line, opener


def _after_new_commas(weave: Weave, version: Sequence[Line]) -> Iterator[tuple[Line, Line]]:
    """Each line with the one above it, if the version has that without its comma."""
    with_comma = {line: above.text + b"," for above, line in pairwise(version)}
    for above, line in pairwise(each for each in weave.lines if not each.state):
        if with_comma.get(line) == above.text:
            yield line, above
