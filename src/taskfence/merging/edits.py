"""What one side did to a sequence, be it a file's lines or a list's items."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)


@dataclass(frozen=True)
class Edit(Generic[T]):
    """`new` takes the place of the base's items from `start` up to `end`."""

    start: int
    end: int
    new: tuple[T, ...]

    @property
    def only_adds(self) -> bool:
        return self.start == self.end

    def overlaps(self, other: "Edit[T]") -> bool:
        """Both change one item, or one adds in the middle of what the other changes."""
        return self.start < other.end and other.start < self.end

    def touches(self, other: "Edit[T]") -> bool:
        return self.start <= other.end and other.start <= self.end

    def has_same_place(self, other: "Edit[T]") -> bool:
        return (self.start, self.end) == (other.start, other.end)

    def includes(self, other: "Edit[T]") -> bool:
        """It puts all of the other's items in that same place, in one run."""
        size = len(other.new)
        runs = (self.new[at : at + size] for at in range(len(self.new)))
        return self == other or (self.has_same_place(other) and size > 0 and other.new in runs)


def edits(old: Sequence[T], new: Sequence[T]) -> list[Edit[T]]:
    """An addition that could stand in several places takes the last, as in git's diffs."""
    found: list[Edit[T]] = []
    limit = len(old)
    for kind, start, end, first, last in reversed(SequenceMatcher(None, old, new).get_opcodes()):
        if kind == "equal":
            continue
        edit = Edit(start, end, tuple(new[first:last]))
        while edit.only_adds and edit.end < limit and old[edit.end] == edit.new[0]:
            edit = Edit(edit.end + 1, edit.end + 1, (*edit.new[1:], edit.new[0]))
        found.append(edit)
        limit = edit.start
    return found[::-1]


def line_edits(old: Sequence[T], new: Sequence[T]) -> Iterator[Edit[T]]:
    """Where as many lines come as go, each is an edit of its own."""
    for edit in edits(old, new):
        if len(edit.new) == edit.end - edit.start:
            yield from (Edit(at, at + 1, (line,)) for at, line in enumerate(edit.new, edit.start))
        else:
            yield edit


def without_repeats(
    ours: list[Edit[T]], theirs: list[Edit[T]]
) -> tuple[list[Edit[T]], list[Edit[T]]]:
    """What both sides did is left to one of them."""
    theirs = [edit for edit in theirs if not any(each.includes(edit) for each in ours)]
    return [edit for edit in ours if not any(each.includes(edit) for each in theirs)], theirs


def applied(old: Sequence[T], changes: Iterable[Edit[T]]) -> list[T]:
    """Edits in one place keep the order that they are given in."""
    result: list[T] = []
    position = 0
    for edit in sorted(changes, key=lambda edit: (edit.start, edit.end)):
        result += [*old[position : edit.start], *edit.new]
        position = max(position, edit.end)
    return [*result, *old[position:]]
