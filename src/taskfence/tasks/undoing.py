"""Writing what an undo has planned, so that neither a kill nor another writer loses a line."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress

from taskfence.core.layout import is_inside
from taskfence.core.reasons import Reason
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError, refused
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.undo_plan import Plan
from taskfence.guards.undo_preparation import Preparation
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.system import drafts, storage

_ATTEMPTS, _PAUSE = 10, 0.2


def carry_out(guarded: GuardedCheckout, make_plan: Callable[[], Plan]) -> tuple[Plan, Preparation]:
    """The plan is recorded first, so that whoever sees its writes, even after a kill, knows them.

    They are made in a second transaction, during which no hook can allow another write.
    """
    for _ in range(_ATTEMPTS):
        with guarded.record:
            plan = make_plan()
            busy = _being_written(plan)
            prepared = None if busy else Preparation(plan)
        with guarded.record:
            is_ready = prepared and prepared.is_current() and not _being_written(plan)
            if prepared and is_ready and _write(plan, prepared):
                return plan, prepared
        time.sleep(_PAUSE)
    typed = [plan.scope.as_typed(path) for path in busy or plan.steps]
    text = f"somebody is still writing {listed(typed)}, so nothing was undone."
    raise refused(Reason("held_by_other", text), remark="Run this again in a moment.")


def _being_written(plan: Plan) -> list[str]:
    """A call that holds a file open would go on writing into the one that is replaced."""
    scope = plan.scope
    return scope.guarded.authors.awaiting_others(plan.steps, scope.actor.conversation)


def _write(plan: Plan, prepared: Preparation) -> bool:
    """False, with nothing written, if a file has changed since it was saved."""
    guarded, files = plan.scope.guarded, prepared.files
    call = Call(f"undo {os.getpid()}", plan.scope.actor.conversation, time.time())
    for folder in set(map(os.path.dirname, files)):
        drafts.remove_abandoned(folder)
    with ExitStack() as cleanup:
        new = {
            path: cleanup.enter_context(
                drafts.draft_of(path, text.content, drafts.mode_for(path, text.mode))
            )
            for path, step in plan.steps.items()
            if (text := step.text)
        }
        if any(storage.stamp(path) != file.stamp for path, file in files.items()):
            return False
        if call.conversation:
            prepared.announce(call)
        # Removals come last, so that a renamed file is never missing under both names.
        for done, path in enumerate(sorted(files, key=lambda path: path not in new)):
            if not _replace(files[path], new.get(path), plan.scope.here):
                if not done:
                    guarded.calls.end(call.id)
                    return False
                raise TaskfenceError(
                    f"{plan.scope.as_typed(path)} changed meanwhile, so only a part was undone.",
                    "Run this again for the rest.",
                )
    guarded.authors.look_after(call)
    guarded.authors.observer.look_at_known(files)
    guarded.calls.end(call.id)
    return True


def _replace(file: File, draft: str | None, here: str) -> bool:
    if storage.stamp(file.path) != file.stamp:
        return False
    if draft:
        os.replace(draft, file.path)
        return True
    os.unlink(folder := file.path)
    with suppress(OSError):  # As git does, it removes the folders that this leaves empty.
        while (folder := os.path.dirname(folder)) != file.root and not is_inside(here, folder):
            os.rmdir(folder)
    return True
