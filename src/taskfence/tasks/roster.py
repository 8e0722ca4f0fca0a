"""The conversations that have not ended, and their uncommitted files."""

from collections import defaultdict
from collections.abc import Callable

from taskfence.core.authorship import Author
from taskfence.core.value import Value
from taskfence.guards.checkouts import GuardedCheckout


class RosterRow(Value):
    """`files` are absolute."""

    author: Author
    checkout: str
    files: list[str]

    @property
    def paths(self) -> list[str]:
        """From its checkout's root, unless they lie elsewhere."""
        return [file.removeprefix(f"{self.checkout}/") for file in self.files]

    def as_json(self) -> dict[str, object]:
        return author_as_json(self.author) | {
            "checkout": self.checkout or None,
            "paths": self.paths,
        }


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
