"""Looking at a file that an allowed call may be writing, or has edited on top of newer changes.

Writes take turns, but one that waits for its approval is passed by others. What it promised is
then out of date, and it may run at the same moment as another.
"""

from __future__ import annotations

import time
from itertools import permutations

from taskfence.clients.payloads import TextEdit
from taskfence.guards.new_text import with_edits
from taskfence.store.saves import copies
from taskfence.store.saves.copies import promise_of
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.files import Announcement, File

_LONGEST_WRITE, _PAUSE = 0.5, 0.005
_MOST_AT_ONCE = 4


def sort_out(home: GuardedCheckout, file: File, announced: Sequence[Announcement]) -> File:
    """Where the file is just what some edits make of it, each is given its own change.

    The last of those is left to the caller's look. Returns the file as it was before that one.
    """
    _let_a_write_end(file.path)
    observer, edits = home.authors.observer, [each for each in announced if each.edits]
    if not edits or (last_seen := observer.saver.saves.read(file.version)) is None:
        return file
    steps = _steps(edits[:_MOST_AT_ONCE], last_seen, copies.content_of(file.path))
    for edit, text in steps:
        home.record.put(edit.replace(promise=promise_of(text)))
    for _, text in steps[:-1]:
        file = observer.look_as_if(file, text)
    return file


def _let_a_write_end(path: str) -> None:
    """Most programs empty a file and then fill it. In between, it would seem to have been wiped."""
    stamp, age = storage.stamp(path), (time.time_ns() - storage.changed_at(path)) / 1e9
    give_up_at = time.monotonic() + _LONGEST_WRITE - max(age, 0)
    while stamp and not storage.size_of(path) and time.monotonic() < give_up_at:
        time.sleep(_PAUSE)


def _steps(
    edits: Sequence[Announcement], start: bytes, end: bytes | None
) -> list[tuple[Announcement, bytes]]:
    """The fewest edits that lead from `start` to `end`, each with the text that it left."""
    for count in range(1, len(edits) + 1):
        for order in permutations(edits, count):
            steps, text = [], start
            for each in order:
                if (edited := with_edits(text, [TextEdit(*one) for one in each.edits])) is None:
                    break
                steps.append((each, text := edited))
            if steps and text == end:
                return steps
    return []
