"""Looking after the edits whose end the launcher has only marked. Whoever comes first does it."""

from __future__ import annotations

from taskfence.store import marks
from taskfence.store.record.calls import Call
from taskfence.store.saves import copies
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import Announcement

# In nanoseconds. The hook after a call would take this long to look, and what a formatter's hook
# has done by then is part of the call.
_AFTERMATH = 30_000_000


def look_after(home: GuardedCheckout) -> None:
    with home.record:
        ends = marks.ends(home.checkout)
        for call in home.record.select(Call) if ends else ():
            if end := ends.get(marks.name_of(call.conversation, call.id)):
                for write in home.files.announced_by(call.id):
                    _close(home, call, write, end)
        for end in () if home.record.trouble else ends.values():
            end.forget()


def _close(home: GuardedCheckout, call: Call, write: Announcement, end: marks.End) -> None:
    """If the file has changed again, the edit's own version is recorded first."""

    def promised() -> bytes | None:
        return text if copies.promise_of(text := end.text()) == write.promise else None

    observer, file = home.authors.observer, home.files.get(write.path)
    is_as_left = 0 < storage.changed_at(write.path) <= end.at + _AFTERMATH
    text = None if is_as_left else promised()
    if text is None or text == copies.content_of(write.path):
        home.authors.look_after(call, lambda _path, _before: promised())
    elif file and file.version == write.before:
        observer.look_as_if(file, text)
    observer.returning = ""
    home.calls.end(call.id)
    observer.look_at_known([write.path])
