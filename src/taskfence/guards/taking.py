"""`take`: a conversation gains the right to destroy or commit others' work in some paths.

The tool hook does this when it sees the command, since a client's sandbox may keep the command
itself from writing in the git directory, and the rest of the line needs it done.
"""

import os
from collections.abc import Sequence

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.reasons.writes import TakeRefused
from taskfence.git import working_tree
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.spellings import as_among, as_recorded
from taskfence.store.record.conversations import TAKEN
from taskfence.store.record.files import File


def take(guarded: GuardedCheckout, actor: Actor, paths: Sequence[str], here: str) -> list[File]:
    """The uncommitted files at or below these paths. Raises `Refused`."""
    checkout = guarded.checkout
    dirty = working_tree.with_submodules(checkout.root, working_tree.dirty_paths(checkout.git))
    uncommitted = as_recorded(guarded, (f"{checkout.root}/{name}" for name in dirty)).values()
    # After a rename by case alone, the folder and the record spell a file differently.
    paths = sorted({*paths, *(as_among(guarded, path, uncommitted) for path in paths)})
    files = [
        file
        for file in uncommitted
        if any(is_inside(file, path) for path in paths) and not os.path.isdir(file)
    ]
    with guarded.record:
        guarded.record.require_unlocked()
        names = dict.fromkeys(map(checkout.relative, (*files, *paths)), acts.TAKE)
        if violations := guarded.fence(actor).held(names):
            denial = guarded.denial(actor, violations, here)
            raise denial.refusal(TakeRefused(denial.verdict))
        taken = guarded.authors.take(checkout, actor.conversation, files)
        guarded.conversations.remember(actor.conversation, TAKEN, paths)
        return taken
