"""Losses in words: whose lines they were, and what a client shows its person."""

from collections.abc import Sequence

from taskfence.core.hints import Hint
from taskfence.core.text import command, counted, listed, printable
from taskfence.core.work import PERSON, Owner

_MOST_NAMED = 2


def owners_in_words(owners: Sequence[Owner], person: str = "your person") -> str:
    def name(owner: Owner) -> str:
        if owner.is_unsure:
            return "your person or a command"
        return person if owner.authors[0] == PERSON else owner.authors[0].label

    names = list(dict.fromkeys(map(name, owners)))
    return " and ".join(names) if len(names) <= _MOST_NAMED else f"{names[0]} and others"


def cause_of_loss(by: Sequence[str], is_stashed: bool) -> str:
    stash = "a stash left by " if is_stashed else ""
    return f"to {stash}{' or '.join(by)}" if by else "while no call was running"


def loss_for_a_person(
    whose: Sequence[str], cause: str, paths: Sequence[str], lines: int, back: Hint | None
) -> str:
    """On one line, since some clients show no more."""
    what = f" {counted(lines, 'line')} in" if lines else ""
    then = f"{back.purpose}: {command(*back.commands[0])}" if back else "No copy was saved."
    return printable(f"taskfence: {listed(whose)} lost{what} {listed(paths)} {cause}. {then}")
