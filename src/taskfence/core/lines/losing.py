"""Which lines a change took from some authors, and what it would take to put them back."""

from __future__ import annotations

from collections import Counter
from itertools import groupby

from taskfence.core.lines import alignment, folding, layout, mending, text
from taskfence.core.lines.mending import Damage, checksum, rows, took
from taskfence.core.lines.weave import Weave
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from taskfence.core.lines.alignment import Hunk
    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import AuthorOf, Line

_FORMATTERS_CHANGE = b" \t\f\"'`,;:.()[]{}\\|*_-"
_LARGEST_BY_LINE = 1 << 20  # Beyond that, comparing lines would take much of a hook's time.


class Removal(Value):
    """Rows that one change took out, just before the present row `at`."""

    at: int
    rows: Sequence[bytes]
    change: int
    is_work: bool  # Else they were drafts of the same author.


class Exposed(Value):
    """The work that a change may have harmed."""

    added: dict[int, int]  # By row, the change that added it.
    removals: Sequence[Removal]


class Harm(Value):
    damage: Damage
    changes: frozenset[int]  # Those whose work went.
    count: int  # Of lines. One that was changed back counts once.


ANYTHING = Exposed({0: 0}, ())  # For a file whose lines are not looked at.


def all_of(file: Text | None, head: Text | None) -> Exposed:
    """Where nothing is known of the lines' authors."""
    weave = folding.fold(Weave.begin(head), 1, file, str)
    return exposed_in(weave, lambda _change, _line: True, str)


def exposed_in(weave: Weave, counts: Callable[[int, Line], bool], author_of: AuthorOf) -> Exposed:
    """`counts` is asked about a change, and a line that it added or removed."""
    added, removals, at = {}, [], 0
    lines = (line for line in weave.lines if line.text not in text.ENDINGS)

    def kind(line: Line) -> tuple[int, bool]:
        is_work = line.in_head or (line.remover and author_of(line.added) != author_of(line.state))
        return line.state, bool(is_work)

    for (state, is_work), run in groupby(lines, kind):
        if not state:
            for line in run:
                if line.adder and counts(line.adder, line):
                    added[at] = line.adder
                at += 1
        elif gone := [line.text for line in run if line.remover and counts(state, line)]:
            removals.append(
                Removal(at, [each.removesuffix(b"\r") for each in gone], state, is_work)
            )
    return Exposed(added, removals)


def harm_of(
    before: Text | None, after: Text | None, work: Exposed, *, is_blind: bool, is_wanted: bool
) -> Harm | None:
    """A change that `is_blind` was made by a program, which may have been a formatter. Of one that
    `is_wanted`, all that is new stays when the lines come back."""
    if not (has_lines(before) and has_lines(after)):
        return harm_as_a_whole(before, after, work)
    old, new = rows(before), rows(after)
    changed_back = _changed_back(old, new, work) if is_blind else set()
    if is_blind and not changed_back and _ingredients(old) == _ingredients(new):
        return None
    key = _gist if is_blind else mending.unpunctuated
    hunks = alignment.hunks(old, new)
    pieces = [piece for hunk in hunks for piece in layout.pieces(hunk, old, new)]
    relaid = _relaid(old, new, pieces) - changed_back if is_blind else set()
    revived = _revived(old, new, work, pieces, relaid)
    gone = mending.absent(old, new, work.added, (checksum(new[j]) for j in revived), key)
    lost = sorted(i for i in gone if key(old[i]) and not text.is_conflict_marker(old[i]))
    undone = {j: each for j, each in revived.items() if each.is_work and key(new[j])}
    if not (lost or undone):
        return None

    def placed(found: dict[int, Removal]) -> list[list[int]]:
        return [[each.at, checksum(new[j])] for j, each in found.items()]

    back, out = mending.whole_blocks(old, gone, work.added), placed(revived)
    is_wrecked = len(new) <= 1 or (is_blind and _is_mostly_gone(old, new))
    if is_wrecked and is_wanted:
        back |= {i for hunk in hunks for i in hunk.old}
    elif not is_wanted:
        touched = [p for p in pieces if gone.intersection(p.old) or revived.keys() & set(p.new)]
        back, out = _reversal(old, new, pieces, pieces if is_wrecked else touched)
    changes = {work.added[i] for i in lost} | {each.change for each in undone.values()}
    rewritten = {j for piece in pieces if gone.intersection(piece.old) for j in piece.new}
    lines = [*(old[i] for i in lost), *(new[j] for j in undone if j not in rewritten)]
    count = sum(map(text.is_counted, lines)) or 1
    if any(map(text.words, lines)):  # A bracket alone would not show whether they are back.
        lost = [i for i in lost if text.words(old[i])]
        undone = {j: each for j, each in undone.items() if text.words(new[j])}
    return Harm(Damage(lost, placed(undone), sorted(back), out), frozenset(changes), count)


def have_moved(lost: Sequence[bytes], new_file: bytes, is_file_gone: bool) -> bool:
    """Whether a new file has all of these lines, or most of them if their own file is gone."""
    there = set(new_file.splitlines())
    missing = sum(row not in there for row in lost)
    return not missing or (is_file_gone and 2 * missing < len(lost))


def has_lines(file: Text | None) -> bool:
    return not (file and (len(file.content) > _LARGEST_BY_LINE or mending.is_binary(file)))


def harm_as_a_whole(before: Text | None, after: Text | None, work: Exposed) -> Harm | None:
    """Quick, but its way back closes once the file changes again."""
    changes = {*work.added.values(), *(each.change for each in work.removals if each.is_work)}
    count = int(mending.fingerprint(before) != mending.fingerprint(after))
    if before and after and not mending.is_binary(before):
        count = len(set(before.content.splitlines()).difference(after.content.splitlines()))
    elif before and not mending.is_binary(before):
        count = max(len(before.content.splitlines()), 1)
    damage = Damage(left=mending.fingerprint(after))
    return Harm(damage, frozenset(changes), count) if changes and count else None


def _changed_back(old: Sequence[bytes], new: Sequence[bytes], work: Exposed) -> set[int]:
    """The new rows that undo an edit such as `3` to `-3`, which is too slight for `_gist`."""
    replaced = {row for each in work.removals if each.is_work for row in each.rows}
    back = [j for j, row in enumerate(new) if row in replaced and text.words(row)]
    gone = {_gist(old[i]) for i in mending.absent(old, new, work.added, key=_bare)} if back else ()
    return {j for j in back if _gist(new[j]) in gone}


def _relaid(old: Sequence[bytes], new: Sequence[bytes], pieces: list[Hunk]) -> set[int]:
    """The new rows that a formatter could have made of those that went."""
    leaving = [old[i] for piece in pieces for i in piece.old]
    arriving = [j for piece in pieces for j in piece.new]
    return {arriving[at] for at in mending.relaid(leaving, [new[j] for j in arriving], _gist)[1]}


def _revived(
    old: Sequence[bytes], new: Sequence[bytes], work: Exposed, pieces: list[Hunk], relaid: set[int]
) -> dict[int, Removal]:
    """By new row, the removal that it takes back. A line or two may be alike by chance."""
    stock = Counter(checksum(new[j]) for piece in pieces for j in piece.new if j not in relaid)
    # The file without the work: each row's place, its text, and the removal that took it out.
    restored = [(r.at, row, n) for n, r in enumerate(work.removals) for row in r.rows]
    others = [(i, row, None) for i, row in enumerate(old) if i not in work.added]
    without = sorted([*restored, *others], key=lambda each: each[0])
    found: dict[int, list[int]] = {}
    for at, j in alignment.shared([row for _, row, _ in without], new):
        _, _, number = without[at]
        if number is not None and took(stock, checksum(new[j])):
            found.setdefault(number, []).append(j)
    replacing = {p.new.start for p in pieces if p.old and p.new and p.old.start in work.added}
    revived: dict[int, Removal] = {}
    for number, places in found.items():
        removal = work.removals[number]
        worded = sum(bool(text.words(row)) for row in removal.rows)
        is_most = 2 * sum(bool(text.words(new[j])) for j in places) >= worded
        revived |= {j: removal for j in places if is_most or j in replacing}
    return dict(sorted(revived.items()))


def _reversal(
    old: Sequence[bytes], new: Sequence[bytes], pieces: list[Hunk], undone: list[Hunk]
) -> tuple[set[int], list[list[int]]]:
    """A line that was moved here from elsewhere stays, since it has no other place now."""
    back = {i for piece in undone for i in piece.old}
    elsewhere = (old[i] for piece in pieces for i in piece.old if i not in back)
    moved = Counter(map(checksum, filter(text.words, elsewhere)))
    out = [[piece.old.start, checksum(new[j])] for piece in undone for j in piece.new]
    return back, [each for each in out if not took(moved, each[1])]


def _is_mostly_gone(old: Sequence[bytes], new: Sequence[bytes]) -> bool:
    worded = {i for i in range(1, len(old)) if text.words(old[i])}
    return 2 * len(worded & mending.absent(old, new, worded, key=_gist)) > len(worded)


def _bare(row: bytes) -> bytes:
    return mending.unpunctuated(row).translate(None, b"()")


def _gist(row: bytes) -> bytes:
    return row.lower().translate(None, _FORMATTERS_CHANGE)


def _ingredients(file: Sequence[bytes]) -> tuple[Counter[bytes], Counter[int]]:
    """What sorting imports or keys leaves as it was."""
    joined = b" ".join(file)
    return Counter(text.words(joined.lower())), Counter(_gist(joined))
