"""A plain table that fits the screen. rich's own takes a second for each thousand rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rich.cells import cell_len, chop_cells
from rich.console import Console, ConsoleOptions
from rich.segment import Segment
from rich.style import Style

from taskfence.core.text import printable

_GAP = 2
_NARROWEST = 2  # One wide character.


class Cell:
    """Its parts share a line if they fit, and otherwise get one each. Nothing is cut off."""

    def __init__(self, *parts: str, style: str = "none") -> None:
        self._parts = list(map(printable, parts))
        self.style = Style.parse(style)
        self.width = cell_len(" ".join(self._parts))
        self.longest_part = max(map(cell_len, self._parts), default=0)

    def lines(self, width: int) -> list[str]:
        if self.width <= width:
            return [" ".join(self._parts)]
        return [line for part in self._parts for line in chop_cells(part, width)]


@dataclass
class Grid:
    rows: Sequence[Sequence[Cell]]

    def __rich_console__(self, _console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        widths = self._widths(options.max_width)
        for row in self.rows:
            columns = (cell.lines(width) for cell, width in zip(row, widths, strict=True))
            for line in zip_longest(*columns, fillvalue=""):
                owed = 0  # Spaces are written only before text, so that no line ends in them.
                for content, cell, width in zip(line, row, widths, strict=True):
                    if content:
                        yield Segment(" " * owed)
                        yield Segment(content, cell.style)
                        owed = -cell_len(content)
                    owed += width + _GAP
                yield Segment.line()

    def _widths(self, available: int) -> list[int]:
        """Give up shared lines before breaking words, and narrow the widest column first."""
        columns = list(zip(*self.rows, strict=True))
        room = available - _GAP * (len(columns) - 1)
        widths = [min(max(cell.width for cell in column), available) for column in columns]
        unbroken = [max(cell.longest_part for cell in column) for column in columns]
        for floors in (unbroken, [_NARROWEST] * len(columns)):
            while sum(widths) > room:
                loose = [number for number, floor in enumerate(floors) if widths[number] > floor]
                if not loose:
                    break
                widths[max(loose, key=widths.__getitem__)] -= 1
        return widths
