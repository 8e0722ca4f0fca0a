"""Folding one change into a file's lines."""

from __future__ import annotations

from collections import Counter

from taskfence.core.lines import APPLIED, TYPED, returning, text, undoing
from taskfence.core.lines.editing import Rewrite
from taskfence.core.lines.weave import GONE, PRESENT, PROPOSED, UNKNOWN, VOID

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Set

    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import AuthorOf, Stake, Weave


def fold(
    weave: Weave,
    change: int,
    after: Text | None,
    author_of: AuthorOf,
    manner: str = "",
    since_last_seen: Set[int] = frozenset(),
    final: Set[int] = frozenset(),
) -> Weave:
    """`after` is None for a deleted file. If it is a version that the file has had before,
    `since_last_seen` are the changes made since then. It takes back none that is `final`."""
    present = weave.present_lines()
    new = text.split(after, like=present)
    if new == present:
        return weave
    if new == weave.head_lines():
        return _discarded(weave, change)
    if since_last_seen and since_last_seen.isdisjoint(final) and manner not in (TYPED, APPLIED):
        earlier = undoing.undo(weave, change, since_last_seen, author_of).weave
        if earlier.present_lines() == new:
            return earlier
    edit = Rewrite(weave, change, new, author_of)
    edit, reversing = returning.with_losses_back(edit, manner, final)
    return returning.with_lines_back(edit).applied(manner, reversing)


def following(weave: Weave, head: Text | None, after: Text | None, author_of: AuthorOf) -> Weave:
    """A clean file as it was when a change made `after` of it, given that HEAD has moved.

    It has followed HEAD, as in a pull, unless `after` still has most of the lines that HEAD has
    lost, as after a reset.
    """
    old, new, committed = (Counter(text.split(each)) for each in (weave.text(), after, head))
    lost = old - committed
    if head in (None, after) or 2 * (lost & (new - committed)).total() > lost.total():
        return weave
    return fold(weave, UNKNOWN, head, author_of, TYPED)


def at_stake(
    weave: Weave, proposed: Text | None, writer: object, author_of: AuthorOf
) -> list[Stake]:
    """Others' lines that `writer` would change or drop, and their removals that it would undo."""

    def author(change: int) -> object:
        return writer if change == PROPOSED else author_of(change)

    stakes = fold(weave, PROPOSED, proposed, author, TYPED).taken_out_by(PROPOSED)
    return [stake for stake in stakes if author(stake.change) != writer]


def _discarded(weave: Weave, change: int) -> Weave:
    lines = []
    for line in weave.lines:
        state = PRESENT if line.in_head else VOID
        lines.append(line if line.state in (state, *GONE) else line.marked(change, state))
    return weave.having(lines)
