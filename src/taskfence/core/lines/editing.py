"""Writing a new text into a weave as one change's edit."""

from __future__ import annotations

from taskfence.core.lines import TYPED, alignment, layout
from taskfence.core.lines.weave import CARRIED, NO_CHANGE, PRESENT, RELAID, VOID, Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container, Sequence

    from taskfence.core.lines.alignment import Hunk
    from taskfence.core.lines.weave import AuthorOf, Weave


class Rewrite:
    """How `new` differs from the weave's present lines. The hunks' old sides index `old`."""

    def __init__(self, weave: Weave, change: int, new: Sequence[bytes], author_of: AuthorOf):
        self.weave, self.change, self.new, self.author_of = weave, change, new, author_of
        self.places = [at for at, line in enumerate(weave.lines) if not line.state]
        self.old = weave.present_lines()
        self.hunks = alignment.best_placed(self.old, new, self._cost)

    @property
    def size(self) -> int:
        return sum(len(hunk.old) + len(hunk.new) for hunk in self.hunks)

    def on(self, lines: Sequence[Line]) -> Rewrite:
        return Rewrite(self.weave.having(lines), self.change, self.new, self.author_of)

    def line(self, old: int) -> Line:
        return self.weave.lines[self.places[old]]

    def span(self, hunk: Hunk) -> range:
        """In the weave: all between the present lines around the hunk."""
        places, old = self.places, hunk.old
        end = places[old.stop] if old.stop < len(places) else len(self.weave.lines)
        return range(places[old.start - 1] + 1 if old.start else 0, end)

    def is_own(self, change: int) -> bool:
        return self.author_of(change) == self.author_of(self.change)

    def applied(self, manner: str = TYPED, reversing: Container[int] = ()) -> Weave:
        """`reversing` are the changes that this one takes back, whose lines it does not build on.

        A new line goes right after the one that it replaces, which is how an undo pairs them.
        """
        before, (relaid, sources) = self.weave.lines, self._layout(manner)
        lines: list[Line] = []
        done = 0
        for hunk in self.hunks:
            start = max(self.span(hunk).start, done)
            lines += before[done:start]
            done = start
            for piece in layout.pieces(hunk, self.old, self.new):
                for i in piece.old:
                    lines += before[done : self.places[i]]
                    lines.append(self._removed(self.line(i), i in relaid, reversing))
                    done = self.places[i] + 1
                lines += [self._added(self.new[j], sources.get(j)) for j in piece.new]
        return self.weave.edited([*lines, *before[done:]], self.new)

    def _removed(self, line: Line, is_relaid: bool, reversing: Container[int]) -> Line:
        if is_relaid:
            return line.marked(self.change, RELAID)
        if self._has_returned(line):  # It was not that line after all.
            return Line(line.text, line.added, line.in_head, line.marks[:-1])
        return line.marked(self.change, VOID if line.adder in reversing else self.change)

    def _added(self, text: bytes, source: int | None) -> Line:
        if source is None:
            return Line(text, self.change, False, ((self.change, PRESENT),))
        # Undoing the layout takes it out, and so does whatever would have taken out the old line.
        old = self.line(source)
        return Line(text, old.added, False, old.marks).marked(*CARRIED).marked(self.change, PRESENT)

    def _has_returned(self, line: Line) -> bool:
        return (
            line.last_change == self.change
            and line.former_state != PRESENT
            and (line.in_head or len(line.marks) > 1)
        )

    def _layout(self, manner: str) -> tuple[set[int], dict[int, int]]:
        """As a `Layout` has them: the old lines that are laid out anew, and new lines' sources."""
        near = (i for hunk in self.hunks for i in range(hunk.old.start - 1, hunk.old.stop + 1))
        theirs = [i for i in near if 0 <= i < len(self.old) and self._is_anothers(i)]
        relaid, sources = set[int](), dict[int, int]()
        if not theirs:
            return relaid, sources
        owners: list[object] = [None] * len(self.old)
        for i in theirs:
            owners[i] = self.author_of(self.line(i).added)
        returned = {i for i in theirs if self._has_returned(self.line(i))}
        for how, hunks in layout.by_manner(self.hunks, self.old, self.new, manner).items():
            found = layout.Layout(self.old, self.new, owners, how)
            found.read(hunks, returned)
            relaid |= found.relaid
            sources |= found.sources
        return relaid, sources

    def _is_anothers(self, old: int) -> bool:
        return bool(adder := self.line(old).adder) and not self.is_own(adder)

    def _cost(self, hunk: Hunk) -> tuple[int, ...]:
        """Blocks stay whole, others' above all. Then it should look like a block of its own."""
        texts = [self.old[i] for i in hunk.old] or self.new[hunk.new.start : hunk.new.stop]
        first = next((each for each in texts if each.strip()), b"")
        shape = bool(texts[0].strip() and texts[-1].strip()), len(first) - len(first.lstrip())
        if hunk.old:
            adders = [self.line(i).adder for i in hunk.old]
            authors = {adder and self.author_of(adder) for adder in set(adders)}
            anothers = sum(map(self._is_anothers, hunk.old))
            return len(authors), anothers, adders.count(NO_CHANGE), len(set(adders)), *shape
        at = hunk.old.start
        above, below = (self.line(i).adder if 0 <= i < len(self.old) else 0 for i in (at - 1, at))
        splits = bool(above and below) and self.author_of(above) == self.author_of(below)
        return splits and not self.is_own(above), splits and above == below, *shape
