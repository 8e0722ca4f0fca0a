"""`undo`: taking one author's work out of the files, and keeping everybody else's."""

import os
import stat
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress

from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.core.lines.text import EXECUTABLE, SYMLINK, Text
from taskfence.core.reasons import Reason
from taskfence.core.reasons.work import ties_in_words
from taskfence.core.text import listed, paragraphs
from taskfence.core.work import handle_of
from taskfence.errors import TaskfenceError, refused
from taskfence.guards.scope import Scope
from taskfence.guards.undo_plan import Plan
from taskfence.guards.undo_preparation import Preparation
from taskfence.messages.outcome import Outcome
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.system import drafts, storage
from taskfence.tasks.context import Context
from taskfence.tasks.whose_work import left_out_in_words

_ATTEMPTS, _PAUSE = 10, 0.2
_MOST_NAMED = 20


def undo(
    context: Context,
    of: Sequence[str],
    typed_paths: Sequence[str],
    turn: bool,
    change: int | None,
    dry_run: bool,
) -> Outcome:
    def make_plan() -> Plan:
        scope = Scope(context.guarded, context.actor, context.here, of, typed_paths)
        return Plan(scope, turn, change)

    if dry_run:
        return _outcome(context, make_plan(), None)
    return _outcome(context, *_carry_out(context, make_plan))


def _carry_out(context: Context, make_plan: Callable[[], Plan]) -> tuple[Plan, Preparation]:
    """The plan is recorded first, so that whoever sees its writes, even after a kill, knows them.

    They are made in a second transaction, during which no hook can allow another write.
    """
    record = context.guarded.record
    for _ in range(_ATTEMPTS):
        with record:
            plan = make_plan()
            busy = _being_written(context, plan)
            prepared = None if busy else Preparation(plan)
        with record:
            is_ready = prepared and prepared.is_current() and not _being_written(context, plan)
            if prepared and is_ready and _write(context, plan, prepared):
                return plan, prepared
        time.sleep(_PAUSE)
    typed = [plan.scope.as_typed(path) for path in busy or plan.steps]
    text = f"somebody is still writing {listed(typed)}, so nothing was undone."
    raise refused(Reason("held_by_other", text), remark="Run this again in a moment.")


def _being_written(context: Context, plan: Plan) -> list[str]:
    """A call that holds a file open would go on writing into the one that is replaced."""
    return [
        path
        for path, authors in context.guarded.authors.of(plan.steps).items()
        if any(
            each.is_pending and each.conversation != context.actor.conversation for each in authors
        )
    ]


def _write(context: Context, plan: Plan, prepared: Preparation) -> bool:
    """False, with nothing written, if a file has changed since it was saved."""
    guarded, files = context.guarded, prepared.files
    call = Call(f"undo {os.getpid()}", context.actor.conversation, time.time())
    for folder in set(map(os.path.dirname, files)):
        drafts.remove_abandoned(folder)
    with ExitStack() as cleanup:
        new = {
            path: cleanup.enter_context(drafts.draft_of(path, text.content, _mode(path, text)))
            for path, step in plan.steps.items()
            if (text := step.text)
        }
        if any(storage.stamp(path) != file.stamp for path, file in files.items()):
            return False
        if call.conversation:
            prepared.announce(call)
        # Removals come last, so that a renamed file is never missing under both names.
        for done, path in enumerate(sorted(files, key=lambda path: path not in new)):
            if not _replace(files[path], new.get(path), context.here):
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


def _mode(path: str, text: Text) -> int:
    """Only the executable bits are anybody's work."""
    if text.mode == SYMLINK:
        return stat.S_IFLNK
    if os.path.isfile(path) and not os.path.islink(path):
        mode = os.stat(path).st_mode
    else:
        os.umask(mask := os.umask(0))
        mode = stat.S_IFREG | 0o666 & ~mask
    if bool(mode & stat.S_IXUSR) == (text.mode == EXECUTABLE):
        return mode
    return mode | (mode & 0o444) >> 2 if text.mode == EXECUTABLE else mode & ~0o111


def _outcome(context: Context, plan: Plan, done: Preparation | None) -> Outcome:
    scope, relative = plan.scope, context.checkout.relative
    names = listed([scope.as_typed(path) for path in plan.steps], _MOST_NAMED)
    victims = {each.conversation: each for step in plan.steps.values() for each in step.victims}
    others = [handle_of(victims[each]) for each in victims if each != context.actor.conversation]
    whose = f"the work of {listed(others)}" if others else "that"
    if not plan.steps:
        status, headline = "nothing_to_undo", "There is nothing to undo. Committed work is git's."
    elif done:
        status, headline = "undone", f"Undid {whose} in {names}. All else is as it was."
    else:
        status, headline = "dry_run", f"Would undo {whose} in {names}. Nothing was changed."
    unsaved = done.unsaved if done else []
    if unsaved and not plan.steps:
        raise TaskfenceError(
            f"nothing was undone, since no copy of {scope.as_typed(unsaved[0].path)} can be saved: "
            f"{unsaved[0].unsaved}.",
            "If that work really must go, change or remove the file yourself.",
        )
    remarks = [
        left_out_in_words(list(map(scope.as_typed, plan.left_out))) if plan.left_out else "",
        *(
            f"Left alone, since no copy can be saved ({file.unsaved}): {scope.as_typed(file.path)}"
            for file in unsaved[:_MOST_NAMED]
        ),
    ]
    change = done.id if done and plan.steps else None
    back = context.own_argv("undo", "--change", str(change))
    hints = [Hint("To undo this undo", back)] if change else []
    data = {
        "paths": list(map(relative, plan.steps)),
        "change": change,
        "left_out": [relative(path) for path in (*plan.left_out, *(f.path for f in unsaved))],
    }
    if not plan.kept:
        return Outcome(status, paragraphs(headline, *remarks), data, hints)
    text = paragraphs(
        "later work builds on some of these lines, so those places stay as they are now.",
        ties_in_words(plan.kept),
        f"{'Undid' if done else 'Would undo'} the rest, in {names}." if plan.steps else "",
        *remarks,
    )
    details = data | {"entangled": [tie.as_json() for tie in plan.kept]}
    raise refused(Reason("entangled", text, "entangled", details), *hints)
