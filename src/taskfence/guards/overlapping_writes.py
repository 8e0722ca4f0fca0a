"""Looking at a file that an allowed call may be writing, or has edited on top of newer changes.

Writes take turns, but one that waits for its approval is passed by others. What it promised is
then out of date, and it may run at the same moment as another. A script waits for nobody.
"""

from __future__ import annotations

import time
from itertools import permutations

from taskfence.clients.payloads import TextEdit
from taskfence.core.changes import ANNOUNCED, PERSON, REWOUND, may_interfere
from taskfence.guards.new_text import encoded, with_edits
from taskfence.guards.suspects import Suspects
from taskfence.store.record.losses import Losses
from taskfence.store.saves import copies
from taskfence.store.saves.copies import promise_of
from taskfence.system import storage
from taskfence.system.open_files import is_open_for_writing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.authors import NewText
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import Announcement, File

    Step = tuple[Announcement, bytes]  # A write, and the text that it left.

_LONGEST_WRITE, _PAUSE = 0.5, 0.005
_MOST_AT_ONCE = 4


def sort_out(home: GuardedCheckout, file: File, announced: Sequence[Announcement]) -> File:
    """Each call that quotes its text, and has written it, is given its own change.

    The last of those is left to the caller's look. Returns the file as it was before that one.
    """
    let_a_write_end(file.path, is_announced=True)
    observer = home.authors.observer
    quoted = [each for each in announced if each.edits or each.appended][:_MOST_AT_ONCE]
    if not quoted or (last_seen := home.saver.saves.read(file.version)) is None:
        return file
    if (present := copies.content_of(file.path)) is None:
        return file
    base, steps = last_seen, _steps(quoted, last_seen, present)
    if not steps:
        base, steps = _steps_on_anothers_change(quoted, last_seen, present)
    for write, text in steps:
        home.record.put(write.replace(promise=promise_of(text)))
    # New spacing alone is the write's own, as after a hook that formats each edit.
    if steps and promise_of(base) != promise_of(last_seen):
        file = observer.look_as_if(file, base)
    for _, text in steps[:-1]:
        file = observer.look_as_if(file, text)
    return file


def recover_promised(home: GuardedCheckout, call: Call, write: Announcement, text: NewText) -> None:
    """Another's command may have changed the file just before or after the call wrote it."""
    file = home.files.get(write.path)
    if file is None or (file.stamp == storage.stamp(file.path) and not write.rival):
        return
    me = home.conversations.author(call.conversation)
    commands = Suspects(home, [file], call.id).commands(file, [write])
    if not may_interfere(commands, me):
        return
    read = home.saver.saves.read
    last_seen, on_disk = read(file.version), copies.content_of(file.path)
    if write.promise in map(promise_of, (last_seen, on_disk)):
        return
    # While the call waited for its approval, others may have changed the file.
    recent = [each for each in home.files.changes_to(file.path) if each.at > call.began]
    if any(each.call == call.id for each in recent):
        return
    edited = [each.after for each in recent if each.cause in (ANNOUNCED, PERSON, REWOUND)]
    base = read(edited[-1] if edited else write.before)
    is_harmed = any(each.is_loss for each in recent)
    if not is_harmed and text(file.path, lambda: last_seen) == on_disk:
        base = last_seen
    if (content := text(file.path, lambda: base)) is None:
        return
    home.record.put(write.replace(promise=promise_of(content)))
    if content not in (last_seen, on_disk):
        premature = Losses(home.record).in_file(file.path, since=call.began)
        # The base comes back first, or all its lines would seem to be typed by this call.
        if base is not None and base != last_seen:
            file = home.authors.observer.look_as_if(file, base)
        home.authors.observer.look_as_if(file, content)
        for loss in premature:
            Losses(home.record).supersede(loss, time.time())


def let_a_write_end(path: str, is_announced: bool) -> None:
    """Most programs empty a file and then fill it. In between, it would seem to have been wiped.

    And by nobody's call, if the file's time has yet to follow its size.
    """
    age = (time.time_ns() - storage.changed_at(path)) / 1e9
    began = time.monotonic()
    while not storage.size_of(path) and (waited := time.monotonic() - began) < _LONGEST_WRITE:
        if not ((is_announced and age + waited < _LONGEST_WRITE) or is_open_for_writing(path)):
            return
        time.sleep(_PAUSE)


def _steps(writes: Sequence[Announcement], start: bytes, end: bytes) -> list[Step]:
    """The fewest writes that lead from `start` to `end`."""
    for count in range(1, len(writes) + 1):
        for order in permutations(writes, count):
            steps, text = [], start
            for each in order:
                if (written := _with(each, text)) is None:
                    break
                steps.append((each, text := written))
            if steps and text == end:
                return steps
    return []


def _steps_on_anothers_change(
    writes: Sequence[Announcement], start: bytes, end: bytes
) -> tuple[bytes, list[Step]]:
    """`end` without the new text of these writes, and the steps that lead from there."""
    steps: list[Step] = []
    base = end
    for each in writes:
        if (earlier := _without(each, base, start)) is not None:
            steps.insert(0, (each, base))
            base = earlier
    return base, steps


def _with(write: Announcement, text: bytes) -> bytes | None:
    if write.appended:
        return text + encoded(write.appended)
    return with_edits(text, [TextEdit(*each) for each in write.edits])


def _without(write: Announcement, text: bytes, last_seen: bytes) -> bytes | None:
    """None unless all its new text has arrived since `last_seen`."""
    if added := encoded(write.appended):
        above, _, below = text.rpartition(added)
        is_new = text.count(added) > last_seen.count(added)
        return above + below if is_new and above[-1:] in b"\n" else None
    if any(encoded(new) in last_seen for _, new, _ in write.edits):
        return None
    return with_edits(text, [TextEdit(new, old, every) for old, new, every in write.edits[::-1]])
