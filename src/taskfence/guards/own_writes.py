"""A command of ours gives files new texts, in a way that loses nothing to a kill or a race."""

import os
from collections.abc import Collection, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.lines.text import Text
from taskfence.errors import TaskfenceError
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.ignored import IgnoredFiles, ignored_among
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.store.saves.copies import promise_of
from taskfence.system import drafts, storage


class OwnWrites:
    """`files` are as they were saved, and a text of None removes its file.

    They count as edits, unless the texts were not made to keep others' lines. `modes` has those
    permissions that come back exactly.
    """

    def __init__(
        self,
        guarded: GuardedCheckout,
        actor: Actor,
        files: Mapping[str, File],
        texts: Mapping[str, Text | None],
        act: str = acts.EDIT,
        modes: Mapping[str, int] | None = None,
    ) -> None:
        self._guarded, self._actor, self._files, self._texts = guarded, actor, files, texts
        self._act, self._modes = act, modes or {}

    def announce(self, call: Call) -> None:
        def promise(path: str) -> str:
            return promise_of(text.content if (text := self._texts[path]) else None)

        known = self._observed()
        writes, fence = dict.fromkeys(known, self._act), self._guarded.fence(self._actor)
        self._guarded.authors.announce(call, known, writes, fence.is_free, promise)

    def carry_out(self, call: Call, here: str) -> list[str]:
        """The paths written. It stops if a file has changed since it was saved.

        If the caller has the record locked, no hook can allow another write meanwhile.
        """
        guarded, written = self._guarded, []
        self._require_room()
        for folder in set(map(os.path.dirname, self._files)):
            drafts.remove_abandoned(folder)
        with ExitStack() as cleanup:
            new = {
                path: cleanup.enter_context(
                    drafts.draft_of(self._replaced_by(path), text.content, self._mode(path, text))
                )
                for path, text in self._texts.items()
                if text
            }
            if not all(map(_is_as_saved, self._files.values())):
                return []
            if call.conversation:
                self.announce(call)
            for file in map(self._files.__getitem__, _in_order(self._files, written=new)):
                if not _is_as_saved(file):
                    break
                _replace(file, new.get(file.path), here)
                written.append(file.path)
        if written:
            guarded.authors.look_after(call)
            guarded.authors.observer.look_at_known(written)
            guarded.authors.observer.returning = ""
        guarded.calls.end(call.id)
        return written

    def _replaced_by(self, path: str) -> str:
        """The file itself, or one that stands where its folder must."""
        return next((str(each) for each in Path(path).parents if str(each) in self._files), path)

    def _require_room(self) -> None:
        """A folder that is to be a file again must hold only what is removed with it."""
        going = {each for path in self._files for each in (Path(path), *Path(path).parents)}
        for folder in (p for p, text in self._texts.items() if text and storage.is_folder(p)):
            if other := next((each for each in Path(folder).rglob("*") if each not in going), None):
                raise TaskfenceError(
                    f"{folder} must become a file again, but it holds {other.name}.",
                    "Move that elsewhere, then run this again.",
                )

    def _observed(self) -> dict[str, File]:
        """Ignored files have no authors, nor have those outside every checkout."""
        return {path: file for path, file in self._files.items() if self._guarded.files.get(path)}

    def _mode(self, path: str, text: Text) -> int:
        return self._modes.get(path) or drafts.mode_for(path, text.mode)


def save_before_restore(
    guarded: GuardedCheckout, paths: Collection[str], conversation: str
) -> dict[str, File]:
    """Each of these paths of one checkout as it is now. `unsaved` says why one has no copy."""
    checkout, ignored = guarded.checkout, ignored_among(guarded.checkout, paths)
    with guarded.record:
        files = guarded.authors.save_before(checkout, [p for p in paths if p not in ignored])
        for file in files.values():
            guarded.saver.note_replaced(file, "a restore")
    files |= {f.path: f for f in IgnoredFiles(guarded).save_before_restore(ignored, conversation)}
    for path in paths:
        file = files.setdefault(path, File(path, checkout.root, checkout.name))
        file.stamp = storage.stamp(path) if file.stamp is None else file.stamp
    return files


def _in_order(paths: Collection[str], written: Collection[str]) -> list[str]:
    """Removals come last, so that a renamed file is never missing under both names, unless they
    make room for a file or its folder."""
    folders = {str(folder) for path in written for folder in Path(path).parents}

    def is_in_the_way(path: str) -> bool:
        return path in folders or any(str(folder) in written for folder in Path(path).parents)

    return sorted(paths, key=lambda path: (not is_in_the_way(path), path not in written))


def _is_as_saved(file: File) -> bool:
    return storage.stamp(file.path) == file.stamp


def _replace(file: File, draft: str | None, here: str) -> None:
    if draft:
        os.makedirs(os.path.dirname(file.path), exist_ok=True)
        os.replace(draft, file.path)
        return
    os.unlink(folder := file.path)
    with suppress(OSError):  # As git does, it removes the folders that this leaves empty.
        while (folder := os.path.dirname(folder)) != file.root and not is_inside(here, folder):
            os.rmdir(folder)
