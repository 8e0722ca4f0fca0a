"""Whether a file's work has only gone into a stash. Git is asked once for all files of a look."""

from __future__ import annotations

from taskfence.store.saves.copies import MOST_FILES_A_CALL, name_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from taskfence.git.stashes import StashedFile
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call
    from taskfence.store.record.files import File


class Stashed:
    def __init__(self, home: GuardedCheckout) -> None:
        self._home = home
        self._by_call: dict[str, set[str]] = {}
        self._latest: dict[str, set[str]] = {}
        self._autostashed: dict[str, Mapping[str, StashedFile]] = {}

    def by_call(self, file: File, call: Call) -> bool:
        """A line that uses the stash may also overwrite files that are in none."""
        if call.stashes is None:
            return False
        if self._home.saver.repository_of(file) != file.root:
            return True  # A submodule has stashes of its own.
        if call.id not in self._by_call:
            from taskfence.git.stashes import paths_since

            self._by_call[call.id] = paths_since(self._home.checkout, call.stashes)
        return file.name in self._by_call[call.id]

    def in_the_latest(self, file: File) -> bool:
        """By anybody, and in any version."""
        if file.root not in self._latest and (there := self._home.at(file.root)):
            from taskfence.git.stashes import paths_of_the_latest

            self._latest[file.root] = paths_of_the_latest(there.checkout)
        return file.name in self._latest.get(file.root, ())

    def in_autostash(self, file: File) -> bool:
        """Git gives that back when the rebase or merge ends."""
        if file.root not in self._autostashed and (there := self._home.at(file.root)):
            from taskfence.git import stashes

            self._autostashed[file.root] = stashes.in_autostash(there.checkout, MOST_FILES_A_CALL)
        stashed = self._autostashed.get(file.root, {}).get(file.name)
        return bool(stashed and file.version and file.version.copy == name_of(stashed.text.content))
