"""An author's latest turn that changed a file."""

from taskfence.core.authorship import Author
from taskfence.core.changes import MERGED, UNSURE
from taskfence.core.work import PERSON
from taskfence.guards.change_log import PUTTING_BACK, RESTORING
from taskfence.guards.scope import Scope


def last_turn(scope: Scope, author: Author) -> dict[str, set[int]]:
    """Its changes, by path. It passes over undos, pulls, merges and a lost version's return."""
    files, root = scope.guarded.files, scope.guarded.checkout.root

    def is_among(makers: list[str]) -> bool:
        heirs = (scope.work.author(each) for each in makers or [PERSON.conversation])
        return any(heir.conversation == author.conversation for heir in heirs)

    theirs = list(filter(is_among, files.all_makers()))
    undone: set[int] = set()
    turn, found = None, dict[str, set[int]]()
    for change in files.latest_changes(theirs):
        if change.id in undone or change.cause == MERGED:
            continue
        undone.update(change.undone or ())
        if change.undo or not scope.covers(change.path) or turn not in (None, change.turn):
            continue
        restored = change.after if change.call.startswith(RESTORING) else None
        is_recovery = change.call.startswith(PUTTING_BACK) or (
            restored and files.was_lost(change.path, restored)
        )
        is_work = (not change.is_as_head or change.displaced) and not is_recovery
        is_counted = change.cause != UNSURE or scope.is_named(change.path)
        if is_work and is_counted and (file := files.get(change.path)) and file.root == root:
            turn = change.turn
            found.setdefault(change.path, set()).add(change.id)
    return found
