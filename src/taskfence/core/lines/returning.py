"""Lines that come back, as from a stash or a save, get the authors that they had."""

from __future__ import annotations

from collections import Counter

from taskfence.core.lines import APPLIED, TYPED, alignment, text
from taskfence.core.lines.weave import CARRIED, GONE, NO_CHANGE, PRESENT, RELAID, VOID, Line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Container

    from taskfence.core.lines.editing import Rewrite
    from taskfence.core.lines.weave import Weave

_MOST_TRIED = 4
_NEAR = 10  # Lines.


def with_losses_back(edit: Rewrite, manner: str, final: Container[int]) -> tuple[Rewrite, set[int]]:
    """Where the edit brings back all that one change took from one author. Also those changes.

    Less would not do: a new function may share most of its lines with one that was dropped.
    """
    reversing, tried = set(), 0
    arriving, leaving = _traffic(edit)
    for change, places in _losses(edit, arriving, leaving):
        lost = [edit.weave.lines[at] for at in places]
        back = Counter(line.text for line in lost if line.former_state == PRESENT)
        out = Counter(line.text for line in lost if line.state == PRESENT)
        if telling := sum(n for each, n in (back + out).items() if text.words(each)):
            back, out = (Counter(filter(text.words, each.elements())) for each in (back, out))
        was_discarded = not all(line.remover for line in lost)
        # Whoever types anew what was discarded is its author. A diff may be what it had set aside.
        is_typed = manner == TYPED or (manner == APPLIED and not edit.is_own(change))
        is_all_back = back <= arriving and out <= leaving
        if change in final or not is_all_back or (is_typed and (was_discarded or not telling)):
            continue
        if not back and _goes_with_more(edit, change, places):
            continue
        may_move = was_discarded and telling > 1
        if not (may_move or all(_is_near_a_hunk(edit, at) for at in (places[0], places[-1]))):
            continue
        lines = list(edit.weave.lines)
        for at in places:
            lines[at] = lines[at].marked(edit.change, lines[at].former_state)
        rest = edit.on(lines)
        if rest.size < edit.size or may_move:
            edit = rest
            reversing.add(change)
            arriving, leaving = _traffic(edit)
        elif (tried := tried + 1) == _MOST_TRIED:
            break
    return edit, reversing - {NO_CHANGE}


def with_lines_back(edit: Rewrite) -> Rewrite:
    """Where it puts removed lines back in place: its author's own, or any if it adds no more."""
    lines = list(edit.weave.lines)
    was_empty = not any(map(text.is_counted, edit.old))
    for hunk in edit.hunks:
        new = edit.new[hunk.new.start : hunk.new.stop]
        removed = [at for at in edit.span(hunk) if lines[at].remover] if new else []
        found = [removed[i] for i, _ in alignment.shared([lines[at].text for at in removed], new)]
        is_all = was_empty or (len(found) == len(new) and any(map(text.words, new)))
        for at in found:
            line = lines[at]
            if is_all or (edit.is_own(line.state) and (line.in_head or text.words(line.text))):
                lines[at] = line.marked(edit.change, PRESENT)
    return edit if lines == edit.weave.lines else edit.on(lines)


def with_authors_back(weave: Weave, change: int) -> Weave:
    """After a change that is known to only put lost lines back, so that none of it is new work."""
    lines = [line for each in weave.stretches() for line in _with_heads_revived(each, change)]
    weave = weave.having(list(lines))
    gone: dict[bytes, list[int]] = {}
    for at in sorted(range(len(lines)), key=lambda at: lines[at].last_change):
        line = lines[at]
        if line.state not in (PRESENT, RELAID) and not line.in_head:
            gone.setdefault(line.text, []).append(at)
    for at, line in enumerate(weave.lines):
        if line.state == change:
            removers = (state for _, state in reversed(line.marks[:-1]) if state not in (0, *GONE))
            state = next(removers, change) if line.in_head else VOID
            lines[at] = Line(
                line.text, line.added, line.in_head, (*line.marks[:-1], (change, state))
            )
    for at, line in enumerate(weave.lines):
        if line.adder == change and not line.state and gone.get(line.text):
            former = lines[place := gone[line.text].pop()]
            past = ((former.added, PRESENT), CARRIED, (change, PRESENT))
            lines[at] = Line(line.text, former.added, False, past)
            lines[place] = former.marked(change, RELAID)
    return weave.having(lines)


def _with_heads_revived(stretch: list[Line], change: int) -> list[Line]:
    """Lines of HEAD may come back on the other side of those that were written in their place."""
    absent = [line for line in stretch if line.state]
    present = [line for line in stretch if not line.state]
    removed = [i for i, line in enumerate(absent) if line.in_head]
    new = [j for j, line in enumerate(present) if line.adder == change]
    pairs = alignment.shared([absent[i].text for i in removed], [present[j].text for j in new])
    lines, i, j = [], 0, 0
    for old, twin in ((removed[a], new[b]) for a, b in pairs):
        lines += [*absent[i:old], *present[j:twin], absent[old].marked(change, PRESENT)]
        i, j = old + 1, twin + 1
    return [*lines, *absent[i:], *present[j:]] if lines else stretch


def _goes_with_more(edit: Rewrite, change: int, places: list[int]) -> bool:
    """Whether these lines go out with neighbours that the change never touched, as in a rewrite."""
    removed = ([edit.places[i] for i in hunk.old] for hunk in edit.hunks)
    beside = (edit.weave.lines[at] for run in removed if set(run) & set(places) for at in run)
    return any(line.last_change != change for line in beside)


def _is_near_a_hunk(edit: Rewrite, at: int) -> bool:
    return any(span.start - _NEAR <= at < span.stop + _NEAR for span in map(edit.span, edit.hunks))


def _traffic(edit: Rewrite) -> tuple[Counter[bytes], Counter[bytes]]:
    arriving = Counter(edit.new[j] for hunk in edit.hunks for j in hunk.new)
    return arriving, Counter(edit.old[i] for hunk in edit.hunks for i in hunk.old)


def _losses(
    edit: Rewrite, arriving: Counter[bytes], leaving: Counter[bytes]
) -> list[tuple[int, list[int]]]:
    """Newest first: a change that the edit may reverse, and where it undid one author's work."""
    touched = [line for line in edit.weave.lines if line.marks]
    suspects = {
        line.last_change
        for line in touched
        if line.text in (arriving if line.state else leaving) and _is_loss(line)
    }
    groups: dict[tuple[int, object], list[int]] = {}
    for at, line in enumerate(edit.weave.lines if suspects else ()):
        if line.marks and line.marks[-1][0] in suspects and _is_loss(line):
            owner = line.former_state or (line.state if line.in_head else line.added)
            groups.setdefault((line.last_change, edit.author_of(owner)), []).append(at)
    return sorted(((change, places) for (change, _), places in groups.items()), reverse=True)


def _is_loss(line: Line) -> bool:
    return line.former_state not in (*GONE, line.state) and line.state != RELAID
