"""The conversations that have not ended, and their uncommitted files; authors as JSON."""

from collections import defaultdict
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from taskfence.core.authorship import ENDED, Author
from taskfence.core.hints import hints_as_json
from taskfence.core.value import Value
from taskfence.core.work import PERSON, handle_of
from taskfence.guards.checkouts import GuardedCheckout

if TYPE_CHECKING:
    from taskfence.guards.losses import Loss


class RosterRow(Value):
    """`files` are absolute."""

    author: Author
    checkout: str
    files: list[str]

    @property
    def paths(self) -> list[str]:
        """From its checkout's root, unless they lie elsewhere."""
        return [file.removeprefix(f"{self.checkout}/") for file in self.files]


def roster(
    guarded: GuardedCheckout, is_wanted: Callable[[str], bool] = lambda _file: True
) -> list[RosterRow]:
    """Git is asked only about the files that are wanted, and the others are left out."""
    files: dict[str, list[str]] = defaultdict(list)
    written = sorted(filter(is_wanted, guarded.files.stamps_of_work()))
    for path, found in guarded.authors.of(written, verified=True).items() if written else ():
        for author in found:
            files[author.conversation] += [] if author.is_pending else [path]
    return [
        RosterRow(guarded.conversations.as_author(each), each.stands_in, files[each.id])
        for each in guarded.conversations.live()
    ]


def author_as_json(author: Author) -> dict[str, object]:
    return {
        "id": author.conversation,
        "handle": author.handle or None,
        "name": author.name or None,
        "client": author.client,
        "state": author.state,
        "prompt": author.prompt or None,
    }


def authors_as_json(authors: list[Author]) -> dict[str, object]:
    ended = [each for each in authors if each.state == ENDED and each != PERSON]
    return {
        "authors": [author_as_json(each) for each in authors if each.state != ENDED],
        "finished": list(map(author_as_json, ended)),
        "person": PERSON in authors,
    }


def incident_as_json(guarded: GuardedCheckout, event: dict[str, Any]) -> dict[str, Any]:
    """A refusal or an override, with a handle. Where nobody plans, the person needs no name."""
    if known := guarded.conversations.get(event.get("conversation") or ""):
        return event | {"handle": known.handle}
    board = guarded.board
    is_person = not board.has_claims and (event["actor"] or "") == board.integrator
    return event | (
        {"handle": PERSON.handle, "label": PERSON.handle} if is_person else {"handle": None}
    )


def loss_as_json(guarded: GuardedCheckout, loss: "Loss") -> dict[str, Any]:
    """`whose` and `by` are handles."""

    def handle(author: str) -> str:
        is_person = author == PERSON.conversation
        return handle_of(PERSON if is_person else guarded.conversations.author(author))

    return {
        "id": loss.id,
        "at": loss.at,
        "checkout": loss.checkout,
        "paths": list(loss.paths),
        "whose": list(map(handle, loss.whose)),
        "by": list(map(handle, loss.by)),
        "lines": loss.lines,
        "stashed": loss.is_stashed,
        "hints": hints_as_json([loss.way_back] if loss.way_back else []),
    }
