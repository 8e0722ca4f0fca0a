"""Each author's uncommitted files and lines, in every checkout of the clone."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence

from taskfence.core.authorship import Author
from taskfence.core.layout import least_crowded_first
from taskfence.core.value import Value
from taskfence.core.work import PERSON, Owner
from taskfence.git import log, working_tree
from taskfence.git.checkout import head_of
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.spellings import uncommitted_as_recorded
from taskfence.guards.work import Work
from taskfence.system import storage

# Of the files that no conversation has touched. A new one beyond these has no lines counted.
_MOST_TO_READ, _LARGEST_TO_READ = 500, 1 << 20


class FileTally(Value):
    """One author's part in one file. `path` is from the root of its `checkout`."""

    author: Author
    checkout: str
    path: str
    added: int = 0
    removed: int = 0
    is_shared: bool = False  # Another author has work in it too.
    is_unsure: bool = False  # It has a change that is only perhaps the author's, and uncounted.

    def as_json(self) -> dict[str, object]:
        return {
            "path": self.path,
            "checkout": self.checkout,
            "added": self.added,
            "removed": self.removed,
            "shared": self.is_shared,
            "unsure": self.is_unsure,
        }


def tallies(
    guarded: GuardedCheckout,
    dirty: dict[str, str],
    is_wanted: Callable[[str], bool] = lambda _file: True,
) -> list[FileTally]:
    """Of one checkout, by path. `dirty` is what git has just said of it."""
    checkout = guarded.checkout
    listed = uncommitted_as_recorded(guarded, dirty)
    with guarded.record:
        guarded.authors.observer.look_at_checkout(checkout, listed)
        traced = listed & Work(guarded).traced()
        if not all(map(os.path.lexists, traced)):  # The person may have renamed one.
            traced |= set(_within_bounds(listed - traced))
        traced |= guarded.files.flagged_in(checkout.root).keys()
        found = list(_by_line_authors(guarded, sorted(filter(is_wanted, traced))))
    persons = [checkout.relative(file) for file in listed - traced if is_wanted(file)]
    return sorted([*found, *_of_the_person(guarded, persons, dirty)], key=lambda each: each.path)


def _by_line_authors(guarded: GuardedCheckout, files: list[str]) -> Iterator[FileTally]:
    for file, lines in Work(guarded).of(files).items():
        place, parts = (guarded.checkout.root, guarded.checkout.relative(file)), lines.parts()
        has_lines = not lines.weave.is_whole()
        found: dict[str, FileTally] = {}
        for part in parts:
            for author in _suspects(guarded, file, part.owner):
                tally = found.setdefault(author.conversation, FileTally(author, *place))
                if part.owner.is_unsure:
                    tally.is_unsure = True
                elif has_lines:
                    tally.added, tally.removed = part.added, part.removed
        is_shared = len(parts) > 1 and len(found) > 1
        yield from (each.replace(is_shared=is_shared) for each in found.values())


def _suspects(guarded: GuardedCheckout, file: str, owner: Owner) -> Sequence[Author]:
    """Once one of them has gone on editing an unsure file, the others have no part in it."""
    if not owner.is_unsure:
        return owner.authors
    sharers = guarded.authors.observer.authors_of(guarded.files.shares(file), now=0)
    remaining = {each.conversation for each in sharers}
    return [each for each in owner.authors if each.conversation in remaining] or owner.authors


def _of_the_person(
    guarded: GuardedCheckout, names: Collection[str], dirty: dict[str, str]
) -> list[FileTally]:
    """No conversation has touched these, so git can count their lines, and far more cheaply."""
    checkout = guarded.checkout
    head = head_of(checkout).commit
    new = {name for name in names if not head or dirty.get(name) == working_tree.UNTRACKED}
    counts = log.lines_changed(checkout.git, head, set(names) - new)
    for file in _within_bounds(f"{checkout.root}/{name}" for name in new):
        counts[checkout.relative(file)] = _lines_in(file), 0
    return [FileTally(PERSON, checkout.root, name, *counts.get(name, (0, 0))) for name in names]


def _within_bounds(files: Iterable[str]) -> list[str]:
    first = least_crowded_first(sorted(files))[:_MOST_TO_READ]
    return [file for file in first if storage.size_of(file) <= _LARGEST_TO_READ]


def _lines_in(file: str) -> int:
    content = storage.read(file) if os.path.isfile(file) and not os.path.islink(file) else b""
    if not content or b"\0" in content:
        return 0
    return content.count(b"\n") + (not content.endswith(b"\n"))
