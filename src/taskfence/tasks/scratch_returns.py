"""Bringing what a hook changed in a scratch checkout back to the real files."""

import os
import time

from taskfence.core.lines.text import SYMLINK, Text
from taskfence.core.reapplying import reformatted
from taskfence.git import three_way
from taskfence.git.scratch_checkout import Files, ScratchCheckout
from taskfence.git.texts import Texts
from taskfence.guards.catching_up import on_disk
from taskfence.guards.own_writes import OwnWrites
from taskfence.store.record.calls import Call
from taskfence.system import storage
from taskfence.tasks.context import Context

_ATTEMPTS, _PAUSE = 20, 0.1


def bring_back(
    context: Context, scratch: ScratchCheckout, tree: str, files: Files, author: str
) -> list[str]:
    """As an edit of the conversation `author`, or else of the person. The hooks were given `tree`,
    which has `files`. Returns the paths that it changed."""
    fence, texts, changed = context.guarded.fence(context.actor), Texts(scratch.git), []
    for path in scratch.changed_since(tree):
        real = f"{scratch.real.root}/{path}"
        if not fence.judge(context.checkout.relative(real)):
            given = files[path] if path in files else texts.at(tree, path, tree)
            made = on_disk(str(scratch.root / path))
            if _rewrite(context, real, given, made, author):
                changed.append(path)
    return changed


def _rewrite(context: Context, path: str, given: Text | None, made: Text | None, by: str) -> bool:
    """While the record is locked, no hook can allow another write. One that is under way would go
    on into the file that is replaced, so that is waited for."""
    authors, caller = context.guarded.authors, context.actor.conversation
    for _ in range(_ATTEMPTS):
        with context.guarded.record:
            if not authors.awaiting_others([path], caller):
                stamp, present = storage.stamp(path), on_disk(path)
                wanted = _with_hooks_change(given, made, present)
                if wanted == present or _write(context, path, stamp, wanted, by):
                    return wanted != present
        time.sleep(_PAUSE)
    return False


def _with_hooks_change(given: Text | None, made: Text | None, present: Text | None) -> Text | None:
    """A hook made `made` of `given`, and the checkout has `present`."""
    if present == given:
        return made
    if not (given and made and present) or SYMLINK in (given.mode, made.mode, present.mode):
        return present
    contents = given.content, made.content, present.content
    if three_way.is_binary(*contents):
        return present
    return Text(reformatted(*contents), made.mode if present.mode == given.mode else present.mode)


def _write(context: Context, path: str, stamp: str, text: Text | None, by: str) -> bool:
    """False, with nothing written, if the file has changed since it had this `stamp`."""
    files = context.guarded.authors.save_before(context.checkout, [path], ignored_too=True)
    writes = OwnWrites(context.guarded, context.actor, files, {path: text})
    call = Call(f"commit {os.getpid()}", by, time.time())
    return storage.stamp(path) == stamp and bool(writes.carry_out(call, context.here))
