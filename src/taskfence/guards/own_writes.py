"""A command of ours gives files new texts, in a way that loses nothing to a kill or a race."""

import os
from collections.abc import Mapping
from contextlib import ExitStack, suppress

from taskfence.core import acts
from taskfence.core.actor import Actor
from taskfence.core.layout import is_inside
from taskfence.core.lines.text import Text
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.store.saves.copies import promise_of
from taskfence.system import drafts, storage


class OwnWrites:
    """`files` are as `save_before` left them. A text of None removes its file."""

    def __init__(
        self,
        guarded: GuardedCheckout,
        actor: Actor,
        files: Mapping[str, File],
        texts: Mapping[str, Text | None],
    ) -> None:
        self._guarded, self._actor, self._files, self._texts = guarded, actor, files, texts

    def announce(self, call: Call) -> None:
        """As edits, since the texts were made to keep others' lines."""

        def promise(path: str) -> str:
            return promise_of(text.content if (text := self._texts[path]) else None)

        writes, fence = dict.fromkeys(self._files, acts.EDIT), self._guarded.fence(self._actor)
        self._guarded.authors.announce(call, self._files, writes, fence.is_free, promise)

    def carry_out(self, call: Call, here: str) -> list[str]:
        """The paths written. It stops if a file has changed since it was saved.

        The caller has the record locked, so that no hook can allow another write meanwhile.
        """
        guarded, written = self._guarded, []
        for folder in set(map(os.path.dirname, self._files)):
            drafts.remove_abandoned(folder)
        with ExitStack() as cleanup:
            new = {
                path: cleanup.enter_context(
                    drafts.draft_of(path, text.content, drafts.mode_for(path, text.mode))
                )
                for path, text in self._texts.items()
                if text
            }
            if not all(map(_is_as_saved, self._files.values())):
                return []
            if call.conversation:
                self.announce(call)
            # Removals come last, so that a renamed file is never missing under both names.
            for file in sorted(self._files.values(), key=lambda file: file.path not in new):
                if not _is_as_saved(file):
                    break
                _replace(file, new.get(file.path), here)
                written.append(file.path)
        if written:
            guarded.authors.look_after(call)
            guarded.authors.observer.look_at_known(written)
        guarded.calls.end(call.id)
        return written


def _is_as_saved(file: File) -> bool:
    return storage.stamp(file.path) == file.stamp


def _replace(file: File, draft: str | None, here: str) -> None:
    if draft:
        os.replace(draft, file.path)
        return
    os.unlink(folder := file.path)
    with suppress(OSError):  # As git does, it removes the folders that this leaves empty.
        while (folder := os.path.dirname(folder)) != file.root and not is_inside(here, folder):
            os.rmdir(folder)
