"""A client runs the user's hooks and the project's. Of the two, the first to start answers.

Nothing predicts whether the other will run, since a client may skip either in silence. The first
leaves a note of the call, and only a hook that finds its twin's note stands down.
"""

from __future__ import annotations

import os
import time

from taskfence.store.installation import GLOBAL_VARIABLE, global_notes
from taskfence.system import storage

_KEPT_FOR_NS = 60 * 10**9  # Longer than a client waits for a hook.
_CALLS_TO_A_SWEEP = 31


def was_taken_by_its_twin(client: str, payload: bytes) -> bool:
    me = "user" if os.environ.get(GLOBAL_VARIABLE) else "project"
    digest = storage.digest(payload)
    if digest % _CALLS_TO_A_SWEEP == 0:  # Not at a stop, which no hook sees outside a repository.
        _drop_old_notes()
    note = f"{global_notes()}/{client}-{digest:x}"
    try:
        storage.make_folder(global_notes())
        os.symlink(me, note)  # One step both claims the name and says who did.
    except FileExistsError:
        return _take(note, unless_by=me)
    except OSError:  # Then both judge the call.
        pass
    return False


def _drop_old_notes() -> None:
    """Where only one hook runs, nobody takes them."""
    for name in storage.names_in(global_notes()):
        if storage.changed_at(note := f"{global_notes()}/{name}") < time.time_ns() - _KEPT_FOR_NS:
            storage.remove(note)


def _take(note: str, unless_by: str) -> bool:
    try:
        if os.readlink(note) == unless_by:
            return False
        os.unlink(note)
    except OSError:
        return False
    return True
