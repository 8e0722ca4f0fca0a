"""`take`: a conversation becomes the only author of some paths.

The tool hook does this when it sees the command, since a client's sandbox may keep the command
itself from writing in the git directory, and the rest of the line needs it done.
"""

import os
from collections.abc import Sequence

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.authorship import Author
from taskfence.core.layout import is_inside
from taskfence.core.reasons.writes import TakeRefused
from taskfence.git import working_tree
from taskfence.guards.checkouts import GuardedCheckout

_MOST_REMEMBERED = 1000


def take(
    guarded: GuardedCheckout, actor: Actor, paths: Sequence[str], here: str
) -> tuple[list[str], list[Author]]:
    """The uncommitted files at or below these paths, and who had them. Raises `Refused`."""
    checkout = guarded.checkout
    dirty = working_tree.with_submodules(checkout.root, working_tree.dirty_paths(checkout.git))
    files = [
        file
        for file in (f"{checkout.root}/{name}" for name in dirty)
        if any(is_inside(file, path) for path in paths) and not os.path.isdir(file)
    ]
    with guarded.authors as authors:
        names = dict.fromkeys(map(checkout.relative, (*files, *paths)), acts.TAKE)
        if violations := guarded.fence(actor).held(names):
            denial = guarded.denial(actor, violations, here)
            raise denial.refusal(TakeRefused(denial.verdict))
        former = authors.take(checkout, actor.conversation, files)
        me = authors.conversations.edit(actor.conversation)
        me.taken = tuple(dict.fromkeys((*me.taken, *paths)))[-_MOST_REMEMBERED:]
    return files, former
