"""`saves`: the saved versions of files, newest first."""

import difflib
import os
import time
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import islice

from taskfence.core.authorship import handle_in
from taskfence.core.hints import Hint
from taskfence.core.layout import is_inside
from taskfence.core.text import counted, duration, listed, paragraphs, printable
from taskfence.core.work import PERSON
from taskfence.guards.ignored import is_ignored
from taskfence.guards.pruning import prune
from taskfence.guards.spellings import as_among
from taskfence.guards.writes import real_path
from taskfence.messages.outcome import Outcome
from taskfence.store.record import prunings
from taskfence.store.saves import catalog, outside, pruning
from taskfence.store.saves.catalog import Save
from taskfence.system import storage
from taskfence.tasks.context import Context

_MOST_LINES = 50


def saves(context: Context, typed_paths: Sequence[str], of: Sequence[str] = ()) -> Outcome:
    checkout = context.checkout
    if prunings.is_due(context.guarded.record) or pruning.is_quick_to_prune(checkout):
        prune(context.guarded)
    tops = [real_path(context.here, each) for each in typed_paths]
    files = catalog.by_file(found := catalog.read(checkout, tops))
    tops = [as_among(context.guarded, top, files) for top in tops]
    found = [save for save in found if not tops or any(is_inside(save.file, top) for top in tops)]
    found = catalog.that_git_lacks(checkout, _written_by(context, of, found) if of else found)
    rows = list(map(_as_json, found))
    if not found:
        nothing = f"Nothing{f' of {listed(of)}' * bool(of)} is saved{' there' * bool(tops)}."
        return Outcome("ok", paragraphs(nothing, outside.out_of_reach(checkout)), {"saves": rows})
    more = len(found) - _MOST_LINES
    text = paragraphs(
        *(printable(_line(context, save)) for save in found[:_MOST_LINES]),
        f"and {more} older: name a path, or add --json." if more > 0 else "",
    )
    # After a loss the newest save is what did the damage, and the file holds it already.
    absent = (save for save in found[:_MOST_LINES] if not save.is_in(save.file))
    hints = [_restore_hint(context, save) for save in islice(absent, 1)]
    return Outcome("ok", text, {"saves": rows}, hints)


def _written_by(context: Context, of: Sequence[str], found: list[Save]) -> list[Save]:
    """A save's `author` is a name if its conversation had one, and then only its label tells."""
    scope = context.scope(of)
    conversations = context.guarded.conversations

    @cache
    def is_asked_for(author: str, label: str) -> bool:
        known = conversations.get(author) or conversations.by_handle(handle_in(label))
        whose = known.id if known else author or label or PERSON.conversation
        return scope.work.author(whose).conversation in scope.authors

    return [save for save in found if is_asked_for(save.author, save.label)]


def diff(context: Context, save_id: str) -> Outcome:
    """What restoring that version would change."""
    save = catalog.find(context.checkout, catalog.read(context.checkout), save_id)
    is_link = os.path.islink(save.file)
    now = os.fsencode(os.readlink(save.file)) if is_link else storage.read(save.file) or b""
    saved = catalog.content_of(context.checkout, save)
    if b"\0" in now + saved:
        text = f"A binary file: {len(saved):,} bytes are saved, and it has {len(now):,} now."
    elif context.actor.is_agent and now != saved and (save.is_ignored or is_ignored(save.file)):
        text = _without_content(now, saved)
    else:
        old, new = (each.decode(errors="replace").expandtabs().split("\n") for each in (now, saved))
        labels = f"{save.path} (now)", f"{save.path} (save {save.id})"
        lines = difflib.unified_diff(old, new, *labels, lineterm="")
        text = "\n".join(lines) or "The file holds that content now."
    data = {"saves": [_as_json(save)], "diff": text}
    return Outcome("ok", text, data, [_restore_hint(context, save)])


def _without_content(now: bytes, saved: bytes) -> str:
    """What an agent reads is sent to its model, and kept in its transcript."""
    present, former = Counter(now.splitlines()), Counter(saved.splitlines())
    return (
        "Git ignores this file, which may hold secrets, so its lines are shown only to a person. "
        f"Restoring would bring back {counted((former - present).total(), 'line')}, "
        f"and take out {(present - former).total()}."
    )


def _line(context: Context, save: Save) -> str:
    age = f"{duration(time.time() - save.at):>4} ago"
    fate = "" if save.replaced_by is None else f"; replaced by {save.replaced_by or 'no call'}"
    return f"  {save.id}  {age}  {_typed(context, save)}  {save.label or PERSON.handle}{fate}"


def _typed(context: Context, save: Save) -> str:
    return context.as_typed(save.path) if save.checkout == context.checkout.root else save.file


def _restore_hint(context: Context, save: Save) -> Hint:
    argv = context.own_argv("restore", _typed(context, save), "--from", save.id)
    return Hint("To put a version back (what it replaces is saved), such as", argv)


def _as_json(save: Save) -> dict[str, object]:
    return {
        "id": save.id,
        "path": save.path,
        "checkout": save.checkout,
        "author": save.author or None,
        "at": save.at,
        "ignored": save.is_ignored,
        "replaced_by": save.replaced_by or None,
    }
