"""`take`: gaining the right to destroy another conversation's uncommitted work."""

from collections.abc import Sequence

from taskfence.core.text import listed, paragraphs
from taskfence.guards import taking
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Outcome
from taskfence.tasks.context import Context

_MOST_NAMED = 20


def take(context: Context, typed_paths: Sequence[str]) -> Outcome:
    context.require_conversation("is an author")
    names = list(map(context.path_from_root, typed_paths))
    checkouts = GuardedCheckouts()
    paths = {
        path: checkouts.containing(path) or checkouts.require(context.checkout.root)
        for path in (real_path(context.here, typed) for typed in typed_paths)
    }
    taken = taking.take(paths, lambda _guarded: context.actor, context.here)
    unsaved = [file for file in taken if file.unsaved]
    text = paragraphs(
        f"You have taken {listed(typed_paths)} over. Authors are told, and keep their lines.",
        *(f"No copy of {file.path} was saved: {file.unsaved}." for file in unsaved[:_MOST_NAMED]),
    )
    return Outcome("taken", text, {"paths": names})
