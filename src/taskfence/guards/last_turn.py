"""An author's latest turn that changed a file."""

from taskfence.core.authorship import Author
from taskfence.core.changes import UNSURE
from taskfence.core.work import PERSON
from taskfence.guards.scope import Scope


def last_turn(scope: Scope, author: Author) -> dict[str, set[int]]:
    """Its changes, by path. A turn that has been undone, or that only pulled, is passed over."""
    files, root = scope.guarded.files, scope.guarded.checkout.root

    def is_among(makers: list[str]) -> bool:
        heirs = (scope.work.author(each) for each in makers or [PERSON.conversation])
        return any(heir.conversation == author.conversation for heir in heirs)

    theirs = list(filter(is_among, files.all_makers()))
    undone: set[int] = set()
    turn, found = None, dict[str, set[int]]()
    for change in files.latest_changes(theirs):
        if change.id in undone:
            continue
        undone.update(change.undone or ())
        if change.undo or not scope.covers(change.path) or turn not in (None, change.turn):
            continue
        is_work = not change.is_as_head or change.displaced
        is_counted = change.cause != UNSURE or scope.is_named(change.path)
        if is_work and is_counted and (file := files.get(change.path)) and file.root == root:
            turn = change.turn
            found.setdefault(change.path, set()).add(change.id)
    return found
