"""Uncommitted work has an author, and nobody else destroys it. These rules need no contract.

A conversation is `SESSION`, or `SESSION/AGENT` for a subagent.
"""

from __future__ import annotations

from taskfence.core import acts
from taskfence.core.actor import is_generated
from taskfence.core.text import cut_short
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Sequence

    from taskfence.core.actor import Actor

WORKING, IDLE, ENDED = "working", "idle", "ended"
_LABEL_LENGTH = 40
IDLE_AFTER = 5 * 60
LONGEST_CALL = 10 * 60  # Clients end a call by then, so an older one never ran.
BACKGROUND_COUNTS_FOR = 10 * 60  # Or a dev server would be the author of its person's day.

# What an author is to the actor.
SELF, PARENT, SUBAGENT, OTHER = "self", "parent", "subagent", "other"


class Author(Value):
    """A conversation, and what it has to do with one path."""

    conversation: str
    name: str = ""
    state: str = WORKING
    client: str = ""
    prompt: str = ""
    handle: str = ""
    is_waiting: bool = False
    wrote_ago: float = float("inf")
    wrote_at: float = 0  # For telling what came first: two ages are never measured at once.
    intends: str = ""  # The act of a write that was allowed, and has not happened yet.
    wrote_before_claim: bool = False
    wrote_alone: bool = False  # Nobody else has changed the file, not even a person.
    is_unsure: bool = False  # Its command is only one thing that may have made the change.
    is_stray: bool = False  # Its script wrote where it had no business to.
    lines: Sequence[str] = ()  # Of its work, those that are at stake.

    @property
    def is_pending(self) -> bool:
        return bool(self.intends)

    @property
    def address(self) -> str:
        return self.name or self.conversation

    @property
    def label(self) -> str:
        """Its handle, which commands take, and enough for a person to tell which terminal it is."""
        whose = f"{self.name}'s" if self.name and not is_generated(self.name) else ""
        kind = "subagent" if is_subagent(self.conversation) else ""
        handle = self.handle or f"conversation {self.conversation[-8:]}"
        about = f'"{cut_short(self.prompt, _LABEL_LENGTH)}"' if self.prompt else ""
        return " ".join(filter(None, (whose, kind, handle, about)))


def handle_in(label: str) -> str:
    return label.partition(' "')[0].rpartition(" ")[2]


def state_of(
    silent_for: float, *, is_over: bool, has_stopped: bool, in_flight: bool, stale_after: float
) -> str:
    """`is_over` says that its client reported its end, or that its process is gone."""
    if is_over or silent_for >= stale_after:
        return ENDED
    return WORKING if not has_stopped and (in_flight or silent_for < IDLE_AFTER) else IDLE


def session_of(conversation: str) -> str:
    return conversation.partition("/")[0]


def is_subagent(conversation: str) -> bool:
    """Its id is its session's, a slash, and its own."""
    return "/" in conversation


def kinship(actor: Actor | Author, author: Author) -> str:
    """Subagents go by their parent's name, so within a session the name says nothing."""
    mine, theirs = actor.conversation, author.conversation
    if mine == theirs:
        return SELF
    if session_of(mine) != session_of(theirs):
        return SELF if actor.name and actor.name == author.name else OTHER
    if theirs == session_of(mine):
        return PARENT
    return SUBAGENT if mine == session_of(theirs) else OTHER


def is_fresh(author: Author, hold_for: float) -> bool:
    """Whether it is still at work on the path. One that waits is not, so two cannot deadlock."""
    return author.state == WORKING and author.wrote_ago < hold_for and not author.is_waiting


def holder(
    act: str, actor: Actor, authors: Sequence[Author], hold_for: float, has_written: bool = True
) -> Author | None:
    """Of the authors whose lines an act would take, the one who keeps the actor from it.

    A conversation that has not `has_written` in the checkout commits only because it was asked to.
    """
    if act == acts.PUT_BACK and own_among(actor, authors):
        return None
    # An unsure change is held only if it would be whichever of them made it.
    is_anothers = all(is_apart(act, actor, each) for each in authors if each.is_unsure)
    for author in sorted(authors, key=lambda each: (each.is_unsure, not is_fresh(each, hold_for))):
        counts = is_apart(act, actor, author) and (is_anothers or not author.is_unsure)
        if counts and _holds(author, act, hold_for, has_written):
            return author
    return None


def _holds(author: Author, act: str, hold_for: float, has_written: bool) -> bool:
    if act in acts.RECORDING:
        return not author.is_pending and (has_written or author.state == WORKING)
    if author.is_pending:
        return author.intends == acts.HIDE or is_fresh(author, hold_for)
    if author.is_stray:
        return False
    if act == acts.HIDE:
        return author.state == WORKING
    return is_fresh(author, hold_for) if act in acts.HELD_BRIEFLY else True


def must_wait(actor: Actor, author: Author, hold_for: float) -> bool:
    """Whether `take` would be refused for now."""
    is_held = _holds(author, acts.TAKE, hold_for, has_written=True)
    return is_held and kinship(actor, author) != PARENT


def own_among(actor: Actor, authors: Iterable[Author]) -> list[Author]:
    """The authors whose work the actor may finish: itself, and its parent."""
    live = (author for author in authors if author.state != ENDED)
    written = (author for author in live if not (author.is_pending or author.is_stray))
    return [author for author in written if kinship(actor, author) in (SELF, PARENT)]


def keeper(actor: Actor, residents: Sequence[Author]) -> Author | None:
    """Whom a worktree with no task belongs to, if not to the actor."""
    if own_among(actor, residents):
        return None
    return next((each for each in residents if is_apart(acts.EDIT, actor, each)), None)


def is_stranger(actor: Actor | Author, author: Author) -> bool:
    """In history and in notices, a parent and its subagent are one."""
    return author.state != ENDED and kinship(actor, author) == OTHER


def is_apart(act: str, actor: Actor, author: Author) -> bool:
    kin = kinship(actor, author)
    if author.state == ENDED or kin == SELF:
        return False
    if kin == PARENT:
        return act in acts.DISCARDING
    if kin == SUBAGENT:
        return author.state == WORKING
    return True
