"""Whose work a version holds that is about to be committed, such as the one in the index."""

from __future__ import annotations

from collections import Counter

from taskfence.core.lines import text
from taskfence.core.lines.weave import NO_CHANGE, PROPOSED, Stake

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.core.lines.text import Text
    from taskfence.core.lines.weave import Weave


def lasting(weave: Weave) -> set[int]:
    """The changes that a commit of the whole file would show. Others may have been built over."""
    added = {line.adder for line in weave.lines if not (line.state or line.in_head)}
    removed = {line.remover for line in weave.lines if line.state and line.in_head}
    return (added | removed) - {NO_CHANGE}


def substantial(weave: Weave) -> set[int]:
    """As `lasting`, less the mere making of a file that others have since written anew."""
    is_new = not weave.head_lines()
    writers = {line.adder for line in weave.lines if not line.state and text.is_counted(line.text)}
    return writers - {NO_CHANGE} if is_new and writers else lasting(weave)


def still_showing(weave: Weave) -> set[int]:
    """The changes of which anything is left: a line, a plain deletion, or most of their words."""
    if weave.is_whole():
        return weave.changes()
    found = substantial(weave) & {line.adder for line in weave.lines if not line.state}
    for stretch in weave.stretches():
        run = [line for line in stretch if text.is_counted(line.text)]
        old = {word for line in run if line.in_head for word in text.words(line.text)}
        left = {word for line in run if not line.state for word in text.words(line.text)}
        new: dict[int, set[bytes]] = {}
        for line in (each for each in run if each.adder):
            new.setdefault(line.adder, set()).update(set(text.words(line.text)) - old)
        found |= {change for change, words in new.items() if 2 * len(words & left) > len(words)}
        found |= {line.remover for line in run if line.in_head} - new.keys()
    return found - {NO_CHANGE}


def others_work_in(
    weave: Weave, version: Text | None, is_others: Callable[[int], bool]
) -> list[Stake]:
    """A line that was staged and then changed again counts too. One that could as well be the
    committer's own, such as a blank line that both added, does not."""
    head = Counter(weave.head_lines())
    new = Counter(text.split(version, like=weave.head_lines()))
    additions = [(line.added, line.text) for line in weave.lines if not line.in_head]
    removals = [(line.remover, line.text) for line in weave.lines if line.in_head and line.remover]
    stakes = []
    for work, recorded in ((additions, new - head), (removals, head - new)):
        recorded -= Counter(line for change, line in work if not is_others(change))
        stakes += [
            Stake(change, PROPOSED, text.shown(line), is_removal=work is removals)
            for change, line in work
            if recorded[line] and is_others(change) and line not in text.ENDINGS
        ]
    return stakes
