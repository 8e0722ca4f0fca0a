"""The rule `numbered`: files in one folder, such as migrations, that must not share a number."""

from __future__ import annotations

from taskfence.core.merge_rules import NUMBERED
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable

    from taskfence.core.board import Board

    Slot = tuple[str, tuple[int, ...]]  # A folder, and a number in it.

_DIGITS = "0123456789"
_AS_DOTS = str.maketrans("_-", "..")


class Numbered(Value):
    """A file, or a folder that stands for all that is in it."""

    folder: str
    name: str
    number: str

    @property
    def path(self) -> str:
        return self.folder + self.name

    @property
    def slot(self) -> Slot:
        return self.folder, tuple(map(int, self.number.lstrip("Vv").translate(_AS_DOTS).split(".")))

    @property
    def stem(self) -> str:
        """What 0001_users.up.sql and 0001_users.down.sql have in common."""
        return self.name.removeprefix(self.number).partition(".")[0]


def numbered(board: Board, path: str) -> Numbered | None:
    """The first name on the way to `path` that the rule covers and that starts with a number."""
    rule = board.merge_rule(path)
    if rule is None or rule.kind != NUMBERED:
        return None
    names = path.split("/")
    for depth, name in enumerate(names):
        folder = "".join(f"{above}/" for above in names[:depth])
        if (number := _leading_number(name)) and _covers(board, folder, name, rule.pattern):
            return Numbered(folder, name, number)
    return None


def _leading_number(name: str) -> str:
    """Plain digits, or the whole of a version such as V1_2 or a date such as 2024_01_15_0930."""
    mark = name[0] if name.startswith(("V", "v")) else ""
    first, *rest = name.removeprefix(mark).translate(_AS_DOTS).split(".")
    length = len(first) - len(first.lstrip(_DIGITS))
    is_date = len(first) == 4 and first.startswith("20") and [*map(len, rest[:1])] == [2]
    for part in rest if length == len(first) > 0 and (mark or is_date) else ():
        if not part or part.strip(_DIGITS):
            break
        length += 1 + len(part)
    return name[: len(mark) + length] if length else ""


def _covers(board: Board, folder: str, name: str, pattern: str) -> bool:
    """The folder that a pattern names, as 2d/migrations or api/v2, is not itself numbered."""
    return name not in pattern.split("/") and board.merge_rule(folder + name) is not None


def clashes(
    board: Board, arriving: Iterable[str], present: Iterable[str], old: Collection[str]
) -> dict[str, str]:
    """Each arriving path whose number is taken, with a path that has it, and the other way round.

    A file that is not `old` takes its number wholly. An old one may still gain a companion.
    """
    taken: dict[Slot, list[tuple[str, Numbered]]] = {}
    for path in present:
        if entry := numbered(board, path):
            taken.setdefault(entry.slot, []).append((path, entry))
    found: dict[str, str] = {}
    for path in arriving:
        if entry := numbered(board, path):
            for rival, its in taken.get(entry.slot, ()):
                if its.name != entry.name and (rival not in old or its.stem != entry.stem):
                    found |= {path: rival, rival: path}
    return found


def renumbered(board: Board, paths: Iterable[str], in_use: Iterable[str]) -> dict[str, str]:
    """For each file or folder of `paths`, its path with a number after all that are `in_use`."""
    slots = {entry.slot for path in in_use if (entry := numbered(board, path))}
    entries = {entry for path in paths if (entry := numbered(board, path))}
    moves, chosen = {}, {}
    for entry in sorted(entries, key=lambda each: (each.slot, each.name)):
        folder, number = entry.slot
        if entry.slot not in chosen:
            peers = (each for at, each in slots if at == folder and each[:-1] == number[:-1])
            chosen[entry.slot] = max(each[-1] for each in (number, *peers)) + 1
            slots.add((folder, (*number[:-1], chosen[entry.slot])))
        head = entry.number.rstrip(_DIGITS)
        digits = str(chosen[entry.slot]).zfill(len(entry.number) - len(head))
        moves[entry.path] = folder + head + digits + entry.name.removeprefix(entry.number)
    return moves
