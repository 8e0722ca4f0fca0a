"""An author's latest turn that changed a file."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby, pairwise

from taskfence.core.authorship import Author
from taskfence.core.changes import MERGED, UNSURE
from taskfence.core.work import PERSON
from taskfence.guards.change_log import PUTTING_BACK, RESTORING
from taskfence.guards.scope import Scope
from taskfence.store.record.files import Change


def last_turn(scope: Scope, author: Author) -> list[Change]:
    """It passes over a turn that left each file as it found it, as with a stash and a pop."""
    turns = (list(each) for _, each in groupby(_changes_of(scope, author), lambda c: c.turn))
    return next((each for each in turns if not _is_a_round_trip(each)), [])


def _is_a_round_trip(newest_first: Sequence[Change]) -> bool:
    """On one commit, and with nobody else's change in between."""
    by_path: dict[str, list[Change]] = {}
    for change in newest_first:
        by_path.setdefault(change.path, []).append(change)
    rings = (pairwise([*changes, changes[0]]) for changes in by_path.values())
    return all(
        later.before == earlier.after and later.head == earlier.head and _was_read(later)
        for later, earlier in chain.from_iterable(rings)
    )


def _was_read(change: Change) -> bool:
    return bool(change.after or (change.is_missing and change.before))


def _changes_of(scope: Scope, author: Author) -> Iterator[Change]:
    """Newest first. It passes over undos, pulls, merges and a lost version's return."""
    files, root = scope.guarded.files, scope.guarded.checkout.root

    def is_among(makers: Sequence[str]) -> bool:
        heirs = (scope.work.author(each) for each in makers or [PERSON.conversation])
        return any(heir.conversation == author.conversation for heir in heirs)

    undone: set[int] = set()
    for change in files.latest_changes(list(filter(is_among, files.all_makers()))):
        if change.id in undone or change.cause == MERGED:
            continue
        undone.update(change.undone or ())
        if change.undo or not scope.covers(change.path):
            continue
        restored = change.after if change.call.startswith(RESTORING) else None
        is_recovery = change.call.startswith(PUTTING_BACK) or (
            restored and files.was_lost(change.path, restored)
        )
        is_work = (not change.is_as_head or change.displaced) and not is_recovery
        is_counted = change.cause != UNSURE or scope.is_named(change.path)
        if is_work and is_counted and (file := files.get(change.path)) and file.root == root:
            yield change
