"""A call that replaces or removes files which git ignores: they are saved before it runs."""

from __future__ import annotations

from taskfence.core import acts
from taskfence.core.layout import is_secret
from taskfence.guards.ignored import IgnoredFiles
from taskfence.store.record.files import Announcement, File
from taskfence.store.saves import copies
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Mapping

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout


def save_named(hook: HookCall, guarded: GuardedCheckout, writes: Mapping[str, str]) -> None:
    """`writes` has the act on each ignored path that the call writes, whether or not it exists."""
    files = IgnoredFiles(guarded)
    moved = {each.path for each in hook.effects.writes if each.is_moved} if hook.effects else ()
    wanted = {
        path: writes[path]
        for path in files.search.worth_saving(writes)
        if path not in moved and not (writes[path] == acts.EDIT and files.is_output(path))
    }
    # Any other file that it makes is known for its own by its age.
    new = {p: act for p, act in writes.items() if is_secret(p) and not storage.stamp(p)}
    # What a pattern finds in such numbers is a build's output, and could not be named.
    swept = hook.swept if len(wanted) <= copies.MOST_FILES_A_CALL else ()
    save(hook, files, wanted | new, swept)


def save(
    hook: HookCall, files: IgnoredFiles, writes: Mapping[str, str], swept: Collection[str]
) -> None:
    """Raises `Refused` if one that is precious, and `swept` away unnamed, cannot be saved."""
    guarded, conversation = files.guarded, hook.call.conversation
    if not (writes and conversation):
        return
    hook.follow(guarded)
    present = list(filter(storage.stamp, writes))
    precious, saved = files.precious_among(present, conversation), files.save(present)
    doomed = [file for file in saved if writes[file.path] not in acts.KEEPING]
    if unsaved := [file for file in doomed if file.unsaved and file.path in precious]:
        from taskfence.guards.agent.unsaved import refuse_or_tell_of_ignored

        refuse_or_tell_of_ignored(hook, guarded, unsaved, swept)
    label = guarded.conversations.author(conversation).label
    for file in doomed:
        files.note_replaced(file, label, deliberate=file.path not in precious)
    missing = [File(path, "", "") for path in writes.keys() - present]
    with guarded.record:
        call = hook.opened(guarded)
        guarded.calls.put(guarded.calls.get(call.id) or call)
        for file in (each for each in (*saved, *missing) if not files.is_output(each.path)):
            before = None if file.unsaved else file.version
            write = Announcement(file.path, call.id, writes[file.path], before=before)
            guarded.record.put(
                write.replace(ignored_in=guarded.checkout.root, save=files.id_of(file))
            )
