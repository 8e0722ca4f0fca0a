"""Putting lost lines back into a file, whatever has been written there since.

It takes only the version that had them and a `Damage`, so it works after a commit too.
"""

from __future__ import annotations

import zlib
from collections import Counter
from itertools import groupby

from taskfence.core.lines import alignment, layout, text
from taskfence.core.lines.text import Text
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

    Key = Callable[[bytes], bytes]
    # Where a line stood among the rows of the version before, and its checksum.
    Intruder = Sequence[int]

_OLD, _NEW = True, False  # Where a row is from: the version before, or the present one.


class Damage(Value):
    """What a change took from a file. Numbers index the `rows` of the version before."""

    lost: Sequence[int] = ()  # The victims' lines.
    revived: Sequence[Intruder] = ()  # Those that the victims had removed.
    back: Sequence[int] = ()  # All that is to come back: `lost`, and what belongs with it.
    out: Sequence[Intruder] = ()  # All that is to go: `revived`, and what replaced `back`.
    # In their place, for a file that comes back only whole: `fingerprint` of what the change left.
    left: str = ""


class Mended(Value):
    text: Text | None
    seams: Sequence[int] = ()  # Line numbers where returning lines meet others written there.


class CannotJoin(Exception):
    """A file that comes back only whole, such as a binary one, has changed since."""


def rows(file: Text | None) -> list[bytes]:
    """Its mode, then its lines without their endings."""
    if file is None:
        return []
    mode = b"%s%o" % (text.MODE, file.mode)
    return [mode, *(line.removesuffix(b"\n").removesuffix(b"\r") for line in _ended(file.content))]


def fingerprint(file: Text | None) -> str:
    return f"{checksum(file.content)} {len(file.content)}" if file else "missing"


def checksum(row: bytes) -> int:
    return zlib.crc32(row)


def unpunctuated(row: bytes) -> bytes:
    """What is left of a line whichever way it is laid out."""
    return row.translate(None, b" \t\f\"',;")


def put_back(before: Text | None, damage: Damage, present: Text | None) -> Mended:
    """No line of `present` goes but those in `damage.out`. Raises `CannotJoin`."""
    if present is None or damage.left == fingerprint(present):
        return Mended(before)
    if damage.left or is_binary(present):
        raise CannotJoin
    old, new = rows(before), rows(present)
    chosen, seams = _merged(old, new, damage.back, damage.out)
    return Mended(_joined(chosen, before, present), seams)


def is_mended(before: Text | None, damage: Damage, present: Text | None) -> bool:
    """Whether the victims' work is in the file again, by whatever means."""
    if damage.left or is_binary(present):
        return fingerprint(present) == fingerprint(before)
    new = rows(present)
    chosen, _ = _merged(rows(before), new, damage.lost, damage.revived)
    return chosen == [(_NEW, j) for j in range(len(new))]


def absent(
    old: Sequence[bytes],
    new: Sequence[bytes],
    among: Collection[int],
    spoken_for: Iterable[int] = (),
    key: Key = unpunctuated,
) -> set[int]:
    """Those of the old rows that `new` lacks, even in another layout or place.

    `spoken_for` are the checksums of new rows that are no old row in disguise.
    """
    hunks, others = alignment.hunks(old, new), Counter(spoken_for)
    leaving = [i for hunk in hunks for i in hunk.old]
    arriving = [new[j] for hunk in hunks for j in hunk.new if not took(others, checksum(new[j]))]
    kept = {leaving[at] for at in relaid([old[i] for i in leaving], arriving, key)[0]}
    gone: set[int] = set()
    for hunk in hunks:
        worded = {i for i in hunk.old if text.words(old[i])}
        if worded - kept or not kept.intersection(hunk.old):
            gone.update(i for i in hunk.old if i in among and not (i in kept and i in worded))
    return gone


def relaid(old: Sequence[bytes], new: Sequence[bytes], key: Key) -> tuple[set[int], set[int]]:
    """The old rows and the new ones that say the same."""
    old_keys, new_keys = list(map(key, old)), list(map(key, new))
    runs = list(layout.same_but_for_breaks(old_keys, new_keys))
    were, are = {i for run in runs for i in run.old}, {j for run in runs for j in run.new}
    free: dict[bytes, list[int]] = {}
    for j in (j for j in range(len(new)) if j not in are and text.words(new[j])):
        free.setdefault(new_keys[j], []).append(j)
    for i in range(len(old)):
        if i not in were and free.get(old_keys[i]):
            were.add(i)
            are.add(free[old_keys[i]].pop())
    return were, are


def whole_blocks(old: Sequence[bytes], gone: set[int], among: Collection[int]) -> set[int]:
    """A block that has mostly gone has all gone. What another block shares with it is not its."""
    found = set(gone)
    for run in runs_of(among):
        for head in (i for i in run if i in gone and text.words(old[i])):
            block = [head, *_body(old, head, run.stop)]
            worded = [i for i in block if text.words(old[i])]
            if 2 * len(gone.intersection(worded)) >= len(worded) > 1:
                found.update(block)
        if found.intersection(run) and all(i in found for i in run if text.words(old[i])):
            found.update(run)
    return found


def runs_of(numbers: Iterable[int]) -> Iterator[range]:
    for _, group in groupby(enumerate(sorted(numbers)), lambda pair: pair[1] - pair[0]):
        run = [number for _, number in group]
        yield range(run[0], run[-1] + 1)


def took(stock: Counter[int], item: int) -> bool:
    stock[item] -= 1
    return stock[item] >= 0


def _body(old: Sequence[bytes], head: int, stop: int) -> Iterator[int]:
    def depth(i: int) -> int:
        return len(old[i]) - len(old[i].lstrip())

    for i in range(head + 1, stop):
        if old[i].strip() and depth(i) <= depth(head):
            if not text.words(old[i]):
                yield i  # Its closing bracket.
            return
        yield i


def _merged(
    old: Sequence[bytes], new: Sequence[bytes], back: Collection[int], out: Sequence[Intruder]
) -> tuple[list[tuple[bool, int]], list[int]]:
    """Each row of the result: whether it is an old one, and its index. Also the seams."""
    back = set(back)
    missing = whole_blocks(old, absent(old, new, back, (each for _, each in out)), back)
    damaged, intruders, returning = _as_damaged(old, new, missing, out)
    hunks = alignment.hunks(damaged, new)
    same = dict(alignment.pairs(hunks, len(damaged)))
    pieces = (piece for hunk in hunks for piece in layout.pieces(hunk, damaged, new))
    changed = {piece.old.start: piece.new.start for piece in pieces if piece.old and piece.new}
    written = {j for hunk in hunks for j in hunk.new if text.is_counted(new[j])}
    chosen: list[tuple[bool, int]] = []
    seams, done = [], 0
    for at in range(len(damaged) + 1):
        if at in returning and written.intersection((done - 1, done)):
            seams.append(max(len(chosen), 1))
        chosen += [(_OLD, i) for i in returning.get(at, ())]
        if (j := same.get(at, changed.get(at))) is not None:
            chosen += [(_NEW, k) for k in range(done, j + (at not in intruders or at in changed))]
            done = j + 1
    return chosen + [(_NEW, k) for k in range(done, len(new))], seams


def _as_damaged(
    old: Sequence[bytes], new: Sequence[bytes], missing: set[int], out: Sequence[Intruder]
) -> tuple[list[bytes], set[int], dict[int, list[int]]]:
    """The rows as the change left them, which of those are to go, and what returns before each."""
    rest = [row for i, row in enumerate(old) if i not in missing]
    arrived = [new[j] for hunk in alignment.hunks(rest, new) for j in hunk.new]
    by_checksum, stock = {checksum(row): row for row in arrived}, Counter(map(checksum, arrived))
    still_there: dict[int, list[bytes]] = {}
    for at, each in out:
        if took(stock, each):
            still_there.setdefault(at, []).append(by_checksum[each])
    damaged: list[bytes] = []
    intruders: set[int] = set()
    returning: dict[int, list[int]] = {}
    for i in range(len(old) + 1):
        intruders.update(range(len(damaged), len(damaged) + len(still_there.get(i, ()))))
        damaged += still_there.get(i, ())
        if i in missing:
            returning.setdefault(len(damaged), []).append(i)
        else:
            damaged += old[i : i + 1]
    return damaged, intruders, returning


def _joined(chosen: Sequence[tuple[bool, int]], before: Text | None, present: Text) -> Text | None:
    """A returning line takes the ending that the file's lines have now."""
    sides = {_OLD: before or present, _NEW: present}
    if not chosen:
        return None
    mode = before.mode if before and (_OLD, 0) in chosen else present.mode
    lines = [(is_old, at - 1) for is_old, at in chosen if at]
    ended = {is_old: _ended(side.content) for is_old, side in sides.items()}
    staying = (ended[_NEW][at] for is_old, at in lines if not is_old)
    sample = next((line for line in staying if line.endswith(b"\n")), b"")
    ending = b"\r\n" if (sample or sides[_OLD].content).endswith(b"\r\n") else b"\n"
    converts = sample and (b"\r\n" in sides[_OLD].content) != (b"\r\n" in present.content)
    parts = []
    for number, (is_old, at) in enumerate(lines, 1):
        line = ended[is_old][at]
        if (is_old and converts) if line.endswith(b"\n") else number < len(lines):
            line = line.removesuffix(b"\n").removesuffix(b"\r") + ending
        parts.append(line)
    return Text(b"".join(parts), mode)


def is_binary(file: Text | None) -> bool:
    """Or a symlink, which has no lines either."""
    return file is not None and (file.mode == text.SYMLINK or b"\0" in file.content)


def _ended(content: bytes) -> list[bytes]:
    *lines, rest = content.split(b"\n")
    return [*(line + b"\n" for line in lines), *([rest] if rest else [])]
