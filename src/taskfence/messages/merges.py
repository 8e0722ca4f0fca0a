"""What a merge by rule says, and the warning of a conflict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.text import listed, paragraphs, printable

TRUNK = ""  # As a conflict's side, in place of the other checkout's folder.

_MOST_CONFLICTS = 6


@dataclass(frozen=True)
class NewConflict:
    """`lines` are the first and last of each conflict, in the writer's own file."""

    path: str
    side: str
    lines: Sequence[tuple[int, int]]
    cause: str
    same_number_as: str


def not_joined(path: str, cause: str, command: str = "") -> str:
    """`command` is that of a `run` rule."""
    text = f"{printable(path)} was not joined by its rule: {cause}"
    if not command:
        return text
    return (
        f"{text}. Settle which versions it should keep, make it again from the repository's root, "
        f"and add it:\n  {command}"
    )


def remake(path: str, command: str) -> str:
    return (
        f"both sides changed {printable(path)}. When git has finished, make it again from the "
        f"repository's root, and commit it:\n  {command}"
    )


def warning(conflicts: Sequence[NewConflict], sides: Mapping[str, str]) -> str:
    """`sides` has the words for each conflict's other side."""
    rows = [f"- {_place(each)}, with {sides[each.side]}{_cause(each)}" for each in conflicts]
    hidden = len(rows) - _MOST_CONFLICTS
    text = paragraphs(
        "taskfence: your change is written, but it will conflict when it is merged:",
        *map(printable, rows[:_MOST_CONFLICTS]),
        f"- and {hidden} more" if hidden > 0 else "",
        "Nothing is refused. Keep clear of their change if you can, or settle it when merging.",
    )
    return with_hints(text, [Hint("To see all conflicts", taskfence("conflicts"))])


def _place(conflict: NewConflict) -> str:
    spans = [str(first) if first == last else f"{first}-{last}" for first, last in conflict.lines]
    noun = "line" if len(spans) == 1 and spans[0].isdigit() else "lines"
    return f"{conflict.path}, {noun} {listed(spans)}" if spans else conflict.path


def _cause(conflict: NewConflict) -> str:
    if conflict.same_number_as:
        return f": {conflict.same_number_as} has that number, so take another"
    return conflict.cause and f": {conflict.cause}"
