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


class Cell:
    """Its parts share a line if they fit, and otherwise get one each. Nothing is cut off."""

    def __init__(self, *parts: str, style: str = "none") -> None:
        self._parts = list(map(printable, parts))
        self.style = Style.parse(style)
        self.width = cell_len(" ".join(self._parts))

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
        widths = [max(cell.width for cell in column) for column in zip(*self.rows, strict=True)]
        room = available - _GAP * (len(widths) - 1)
        cap = min(max(widths), room)
        while cap > 2 and sum(min(width, cap) for width in widths) > room:
            cap -= 1
        return [min(width, max(cap, 2)) for width in widths]
