"""What a line cannot stand without, in any language: its file, the line that opens its block, as
indentation shows that, and the comma before it."""

from __future__ import annotations

from itertools import pairwise

from taskfence.core.lines import text
from taskfence.core.lines.weave import NO_CHANGE, Stake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence, Set

    from taskfence.core.lines.weave import Line, Weave

_STAND_ANYWHERE = (b"#", b"//", b"/*", b"*", b"\0")  # Comments, mostly.


def needed_by(weave: Weave, changes: Set[int]) -> list[Stake]:
    """Other changes' lines that the lines of these changes need."""
    if weave.changes() <= changes:
        return []
    needed = missed_in(weave, [weave.lines[at] for at in weave.chosen(changes)])
    return [Stake(each.adder, line.adder, text.shown(each.text)) for each, line in needed.items()]


def maker_of_the_file(weave: Weave, changes: Set[int]) -> int:
    """The other change that made the file, if these alone would be a fragment of it."""
    files = [line for line in weave.lines if line.is_the_file]
    if not changes or any(line.in_head or line.adder in changes for line in files):
        return NO_CHANGE
    return next((line.adder for line in files if not line.state), NO_CHANGE)


def missed_in(weave: Weave, version: Sequence[Line]) -> dict[Line, Line]:
    """The present lines that `version` lacks, each with an added line there that needs it."""
    present = [line for line in weave.lines if not line.state]
    dropped, revived = set(present).difference(version), set(version).difference(present)
    openers, other_openers = _openers(present), _openers(version)
    above, other_above = ({b: a for a, b in pairwise(each)} for each in (present, version))
    found: dict[Line, Line] = {}
    for line in (each for each in version if each.adder):
        # A new signature leaves a function's body where it was.
        opener, other = openers.get(line), other_openers.get(line)
        if opener in dropped and not (other in revived and _shape(other) == _shape(opener)):
            found.setdefault(opener, line)
        neighbour, other = above.get(line), other_above.get(line)
        if neighbour in dropped and other and neighbour.text == other.text + b",":
            found.setdefault(neighbour, line)
    return found


def _openers(lines: Iterable[Line]) -> dict[Line, Line]:
    """For each line, the nearest above it that is indented less."""
    found = {}
    above: list[tuple[int, Line]] = []
    for line in lines:
        if content := line.text.lstrip():
            depth = len(line.text) - len(content)
            around = [each for each in above if each[0] < depth]
            if around:
                found[line] = around[-1][1]
            if not content.startswith(_STAND_ANYWHERE):
                above = [*around, (depth, line)]
    return found


def _shape(opener: Line) -> tuple[int, bytes]:
    """Its indentation, and the sign with which it opens a block, if any."""
    code = opener.text.partition(b" #")[0].partition(b" //")[0].rstrip()
    return len(code) - len(code.lstrip()), code[-1:] if code[-1:] in b":([{" else b""
