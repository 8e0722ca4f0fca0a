"""What the drawn views share. Users' text is never markup or an escape."""

import os
from collections.abc import Iterator

from rich.cells import cell_len
from rich.console import Console, ConsoleOptions
from rich.text import Text

from taskfence.core.text import printable

_LEAST_ROOM = 10


def console() -> Console:
    # rich's own NO_COLOR keeps bold and dim, which are escapes too.
    plain = bool(os.environ.get("NO_COLOR"))
    return Console(
        markup=False, emoji=False, highlight=False, color_system=None if plain else "auto"
    )


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style=style)


def unwrapped(line: Text | str) -> Text:
    """For a command, which must paste whole, or a row that has been laid out already."""
    return Text.assemble(line, overflow="ignore", no_wrap=True)


def padded(cell: Text, width: int) -> Text:
    """Exactly `width` cells wide."""
    fitted = cell.copy()
    fitted.truncate(width, overflow="ellipsis")
    return Text.assemble(fitted, " " * (width - fitted.cell_len))


def end_of(path: str, width: int) -> str:
    """A path's end says more than its start, so whole folders go first. `path` is printable."""
    if cell_len(path) <= width:
        return path
    tail = path[-max(width, 1) :]
    while tail and cell_len(tail) >= width:
        tail = tail[1:]
    return f"…{tail[max(tail.find('/'), 0) :]}"


class Hanging:
    """`body` follows `head`, and wraps to lines that are indented by `indent`, or as far as it."""

    def __init__(self, head: Text | str, body: Text, indent: int | None = None) -> None:
        self._head, self._body = Text.assemble(head), body
        self._indent = self._head.cell_len if indent is None else indent

    def __rich_console__(self, screen: Console, options: ConsoleOptions) -> Iterator[Text]:
        room = max(options.max_width - max(self._indent, self._head.cell_len), _LEAST_ROOM)
        for number, line in enumerate(self._body.wrap(screen, room, overflow="fold")):
            line.rstrip()
            yield unwrapped(Text.assemble(" " * self._indent if number else self._head, line))
