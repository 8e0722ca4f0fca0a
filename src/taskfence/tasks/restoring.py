"""Writing the saves that `restore` has chosen, once what they replace is saved too."""

import os
import time
from collections.abc import Mapping

from taskfence.core import acts
from taskfence.core.lines.text import Text
from taskfence.core.text import listed
from taskfence.errors import TaskfenceError
from taskfence.git import working_tree
from taskfence.guards.change_log import RESTORING
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.guards.ignored import ignored_among
from taskfence.guards.own_writes import OwnWrites, save_before_restore
from taskfence.guards.writes import by_checkout
from taskfence.store.record.calls import Call
from taskfence.store.record.files import File
from taskfence.store.record.losses import Losses
from taskfence.store.saves import catalog
from taskfence.store.saves.catalog import Save
from taskfence.system import storage
from taskfence.system.open_files import is_open_for_writing
from taskfence.tasks.context import Context


class Restorer:
    """`files` has the save for each absolute path. They are below `into`, if that is given."""

    def __init__(
        self, context: Context, checkouts: GuardedCheckouts, files: Mapping[str, Save], into: str
    ) -> None:
        self._context, self._checkouts, self._files, self._into = context, checkouts, files, into

    def carry_out(self, contents: dict[str, bytes]) -> list[Save]:
        """Returns the saves of the versions that it replaced."""
        self._require_closed()
        inside, actor = by_checkout(self._checkouts, self._files), self._context.actor
        self._keep_secrets_ignored(inside)
        places = [
            (guarded, save_before_restore(guarded, list(paths.values()), actor.conversation))
            for guarded, paths in inside.items()
        ]
        saved = {path: file for _, files in places for path, file in files.items()}
        if elsewhere := {p: File(p, "", "", storage.stamp(p)) for p in self._files.keys() - saved}:
            places.append((self._context.guarded, elsewhere))
        replaced = self._saves_of_what_is_there(saved)
        in_place = (save for file, save in self._files.items() if file == save.file)
        returning = [save for save in in_place if not save.is_in(save.file)]
        call = Call(f"{RESTORING}{os.getpid()}", actor.conversation, time.time())
        for guarded, files in places:
            self._write(guarded, call, files, contents)
        catalog.note_restored(returning)
        # What has lost its worktree has no other way back than into a folder.
        homeless = [save for save in self._files.values() if not os.path.isdir(save.checkout)]
        with self._context.guarded.record as record:
            for save in (*returning, *homeless):
                Losses(record).note_restored(save.file, save.id)
        return replaced

    def _write(
        self,
        guarded: GuardedCheckout,
        call: Call,
        files: Mapping[str, File],
        contents: Mapping[str, bytes],
    ) -> None:
        modes = {path: self._files[path].mode for path in files}
        texts = {path: Text(contents[path], mode) for path, mode in modes.items()}
        writes = OwnWrites(guarded, self._context.actor, files, texts, acts.REPLACE, modes)
        if left := sorted(files.keys() - writes.carry_out(call, self._context.here)):
            raise TaskfenceError(
                f"a file changed meanwhile, so nothing was restored in {listed(left)}.",
                "Run this again.",
            )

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

    def _saves_of_what_is_there(self, saved: Mapping[str, File]) -> list[Save]:
        """Raises unless whatever is there now is saved, or in git."""
        present = [file for file in self._files if os.path.lexists(file)]
        plain = {path for path, file in saved.items() if file.stamp and not file.is_private}
        committed = plain - working_tree.uncommitted_among(plain)
        present = [file for file in present if file not in committed]
        saves = catalog.by_file(catalog.read(self._context.checkout, present) if present else ())
        replaced = []
        for file in present:
            version = catalog.version_in(file, file in saved and saved[file].is_private)
            if version == self._files[file].version:
                continue
            copies = (save for save in saves[file] if save.version == version and save.has_copy)
            if copy := next(copies, None):
                replaced.append(copy)
            elif not working_tree.is_committed(file):
                why = f": {saved[file].unsaved}" if file in saved and saved[file].unsaved else ""
                raise TaskfenceError(
                    f"what is in {file} now cannot be saved, so nothing was restored{why}.",
                    "Move it aside or make room on the disk, or restore --into an empty folder.",
                )
        return replaced
