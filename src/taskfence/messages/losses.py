"""A loss in words for the person, where a client shows a hook's text."""

from collections.abc import Sequence

from taskfence.core.hints import Hint
from taskfence.core.text import command, counted, listed, printable


def loss_for_a_person(
    whose: Sequence[str], by: Sequence[str], paths: Sequence[str], lines: int, back: Hint | None
) -> str:
    """On one line, since some clients show no more."""
    what = f" {counted(lines, 'line')} in" if lines else ""
    cause = f"to {' or '.join(by)}" if by else "while no call was running"
    then = f"{back.purpose}: {command(*back.commands[0])}" if back else "No copy was saved."
    return printable(f"taskfence: {listed(whose)} lost{what} {listed(paths)} {cause}. {then}")
