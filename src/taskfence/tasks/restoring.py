"""Writing the saves that `restore` has chosen, once what they replace is saved too."""

import os
import time
from collections.abc import Mapping

from taskfence.core import acts
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError
from taskfence.git import working_tree
from taskfence.guards.change_log import RESTORING
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.ignored import IgnoredFiles, ignored_among
from taskfence.guards.writes import by_checkout
from taskfence.store.record.calls import Call
from taskfence.store.record.losses import Losses
from taskfence.store.saves import catalog
from taskfence.store.saves.catalog import Save
from taskfence.system import drafts, storage
from taskfence.system.open_files import is_open_for_writing
from taskfence.tasks.context import Context


class Restorer:
    """`files` has the save for each absolute path. They are below `into`, if that is given."""

    def __init__(
        self, context: Context, checkouts: GuardedCheckouts, files: Mapping[str, Save], into: str
    ) -> None:
        self._context, self._checkouts, self._files, self._into = context, checkouts, files, into
        self._ignored: set[str] = set()
        self._watched: set[str] = set()  # Those in a checkout, unless git ignores them.
        self._unsaved: dict[str, str] = {}  # Why, for files that are to be replaced.
        self._replaced: list[Save] = []

    def carry_out(self, contents: dict[str, bytes]) -> list[Save]:
        """Returns the saves of the versions that it replaced."""
        self._require_closed()
        inside = by_checkout(self._checkouts, self._files)
        self._keep_secrets_ignored(inside)
        call = Call(f"{RESTORING}{os.getpid()}", self._context.actor.conversation, time.time())
        for guarded, paths in inside.items():
            self._ignored |= (ignored := ignored_among(guarded.checkout, paths.values()))
            for file in IgnoredFiles(guarded).save_before_restore(ignored, call.conversation):
                self._unsaved[file.path] = file.unsaved
            watched = [path for path in paths.values() if path not in ignored]
            self._watched.update(watched)
            self._announce(guarded, call, watched)
        try:
            self._write_all(contents)
        finally:
            for guarded in inside:
                guarded.authors.look_after(call)
                guarded.calls.end(call.id)
        return self._replaced

    def _write_all(self, contents: dict[str, bytes]) -> None:
        self._require_nothing_at_stake()
        for folder in set(map(os.path.dirname, self._files)):
            drafts.remove_abandoned(folder)
        in_place = (save for file, save in self._files.items() if file == save.file)
        returning = [save for save in in_place if not save.is_in(save.file)]
        for file, save in self._files.items():
            drafts.write(file, contents[file], save.mode)
        catalog.note_restored(returning)
        # What has lost its worktree has no other way back than into a folder.
        homeless = [save for save in self._files.values() if not os.path.isdir(save.checkout)]
        with self._context.guarded.record as record:
            for save in (*returning, *homeless):
                Losses(record).note_restored(save.file, save.id)

    def _require_closed(self) -> None:
        if opened := list(filter(is_open_for_writing, self._files)):
            raise TaskfenceError(
                f"a program has {listed(opened)} open for writing, so nothing was restored.",
                "What it wrote next would be lost. End it first, or restore --into a new folder.",
            )

    def _keep_secrets_ignored(self, inside: dict[GuardedCheckout, dict[str, str]]) -> None:
        """Under another name, git might not ignore an ignored file, and it would be committed."""
        copied = {file for file, save in self._files.items() if save.is_ignored and self._into}
        for guarded, paths in inside.items():
            here = copied.intersection(paths.values())
            if not (exposed := here - ignored_among(guarded.checkout, here)):
                continue
            if storage.names_in(self._into):
                raise TaskfenceError(
                    f"git would not ignore {min(exposed)}, which may hold secrets.",
                    "Restore it --into a new folder, which git will be told to ignore.",
                )
            storage.put(f"{self._into}/.gitignore", b"*\n")

    def _announce(self, guarded: GuardedCheckout, call: Call, paths: list[str]) -> None:
        """Saves what is there now."""
        authors, actor = guarded.authors, self._context.actor
        with guarded.record:
            files = authors.save_before(guarded.checkout, paths)
            for file in files.values():
                self._unsaved[file.path] = file.unsaved
                guarded.saver.note_replaced(file, "a restore")
            if actor.conversation:
                writes = dict.fromkeys(paths, acts.REPLACE)
                authors.announce(call, files, writes, guarded.fence(actor).is_free)

    def _require_nothing_at_stake(self) -> None:
        """Whatever is there now must be saved, or be in git."""
        present = [file for file in self._files if os.path.lexists(file)]
        plain = {file for file in present if file in self._watched and storage.stamp(file)}
        committed = plain - working_tree.uncommitted_among(plain)
        present = [file for file in present if file not in committed]
        saves = catalog.by_file(catalog.read(self._context.checkout, present) if present else ())
        for file in present:
            version = catalog.version_in(file, file in self._ignored)
            if version == self._files[file].version:
                continue
            copies = (save for save in saves[file] if save.version == version and save.has_copy)
            if saved := next(copies, None):
                self._replaced.append(saved)
            elif not working_tree.is_committed(file):
                why = f": {self._unsaved[file]}" if self._unsaved.get(file) else ""
                raise TaskfenceError(
                    f"what is in {file} now cannot be saved, so nothing was restored{why}.",
                    "Move it aside or make room on the disk, or restore --into an empty folder.",
                )
