"""An author's latest turn that changed a file."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from taskfence.core.authorship import Author
from taskfence.core.changes import MERGED, UNSURE
from taskfence.core.lines.undoing import have_left_something
from taskfence.core.value import Value
from taskfence.core.work import PERSON
from taskfence.guards.change_log import PUTTING_BACK, RESTORING
from taskfence.guards.file_lines import FileLines
from taskfence.guards.scope import Scope
from taskfence.store.record.files import Change


class Turn(Value):
    """Of one that `has_committed_lines`, only the changes that are still work."""

    changes: Sequence[Change] = ()
    has_committed_lines: bool = False


def last_turn(scope: Scope, author: Author, found: Mapping[str, FileLines]) -> Turn:
    """It passes over a turn that has left nothing, such as one that stashed and popped.

    A committed turn is not passed over, or an undo meant for it would take an earlier one.
    """
    known = dict(found)
    for _, group in groupby(_changes_of(scope, author), lambda change: change.turn):
        changes = list(group)
        known |= scope.work.of({each.path for each in changes} - known.keys())
        ids = {each.id for each in changes}
        touched = [lines for lines in known.values() if ids & lines.weave.remembered()]
        if any(_has_committed(lines, changes) for lines in touched):
            lasting = set().union(*(lines.weave.changes() for lines in touched))
            return Turn([each for each in changes if each.id in lasting], has_committed_lines=True)
        if any(have_left_something(lines.weave, ids, lines.author_of) for lines in touched):
            return Turn(changes)
    return Turn()


def _has_committed(lines: FileLines, changes: Sequence[Change]) -> bool:
    """What HEAD had as soon as a change was seen has come with a pull."""
    committed = lines.weave.committed()
    return any(each.id in committed and each.head != lines.head for each in changes)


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
