"""Whose work a command means, whose it may commit or undo, and what must go with it."""

from __future__ import annotations

from taskfence.core.authorship import ENDED, PARENT, SELF, WORKING, Author, kinship
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.lines.weave import Stake

# Like a finished conversation, the person has work and holds nobody up.
PERSON = Author("person", state=ENDED, handle="person")

NEW_NAME = "(the file's new name)"  # Shown in place of a line, where a rename is built on.


class Owner(Value):
    """Whose some lines are: one author's, or if it `is_unsure`, any of these suspects'."""

    authors: tuple[Author, ...]
    is_unsure: bool = False

    @property
    def key(self) -> str:
        """An author's id. That of unsure work is no author's."""
        return "?" * self.is_unsure + " ".join(each.conversation for each in self.authors)

    @property
    def name(self) -> str:
        names = " or ".join(map(handle_of, self.authors))
        return f"perhaps {names}" if self.is_unsure else names

    @property
    def is_live(self) -> bool:
        return any(each.state != ENDED for each in self.authors)

    def is_among(self, authors: Collection[str]) -> bool:
        return any(each.conversation in authors for each in self.authors)


class Choice(Value):
    """Of one file's changes."""

    changes: frozenset[int]  # Those asked for, and those in `included`.
    included: frozenset[int]  # Finished conversations' and the person's, which they build on.
    entangled: Sequence[Stake]  # Live conversations' lines that they build on.
    left_out: frozenset[int]  # Unsure ones that may be these authors'.


def handle_of(author: Author) -> str:
    return author.handle or author.conversation


def of_options(handles: Iterable[str]) -> list[str]:
    return [word for each in handles for word in ("--of", each)]


def may_undo(actor: Actor, author: Author) -> bool:
    return not actor.is_agent or author.state != WORKING or kinship(actor, author) == SELF


def may_commit(actor: Actor, author: Author) -> bool:
    """A parent that waits for its subagent is never idle."""
    return may_undo(actor, author) or kinship(actor, author) == PARENT


def own_changes(owners: Mapping[int, Owner], authors: Collection[str], is_named: bool) -> set[int]:
    """An unsure change counts only in a file that `is_named`."""
    return {
        change
        for change, owner in owners.items()
        if owner.is_among(authors) and (is_named or not owner.is_unsure)
    }


def choose(
    owners: Mapping[int, Owner],
    authors: Collection[str],
    is_named: bool,
    builds_on: Callable[[set[int]], Iterable[Stake]],
) -> Choice:
    """A suspect who builds on an unsure change has made it its own."""
    asked = own_changes(owners, authors, is_named)
    chosen = set(asked)
    while True:
        stakes = list(builds_on(chosen))
        bases = (owners[stake.change] for stake in stakes)
        joining = {each.key for each in bases if not each.is_live or each.is_among(authors)}
        if not joining:
            break
        chosen |= {change for change, owner in owners.items() if owner.key in joining}
    suspected = own_changes(owners, authors, is_named=True)
    return Choice(
        frozenset(chosen), frozenset(chosen - suspected), stakes, frozenset(suspected - chosen)
    )
