"""Which files may hold an ignored file's secrets, though git does not ignore them.

One is a copy of such a file, another has lost its ignore rule for a while. They have authors like
any other, but their saves go outside the repository, so a wrong guess costs little.
"""

from __future__ import annotations

import os
import stat

from taskfence.core.layout import is_secret
from taskfence.errors import TaskfenceError
from taskfence.store.saves import copies
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.saving import Saver
    from taskfence.store.record.files import File
    from taskfence.store.saves.copies import Version

_MOST_TWINS = 3


class Secrets:
    """For the files that one look has found changed, as they were last seen."""

    def __init__(self, saver: Saver, changed: Sequence[File]) -> None:
        self._saver, self._changed = saver, changed
        self._by_size: dict[str, dict[int, list[str]]] = {}
        self._in_git: set[str] | None = None

    def may_be_in(self, file: File, version: Version, was_hidden: bool) -> bool:
        """`was_hidden`: the file was there at the last look, and git did not list it."""
        saves = self._saver.saves
        if file.is_private:
            return not self._is_in_git(file)
        if not (version.size and stat.S_ISREG(version.mode)) or saves.has_here(version):
            return False
        is_suspect = was_hidden or is_secret(file.path) or saves.has(version)
        return (is_suspect or self._has_ignored_twin(file, version)) and not self._is_in_git(file)

    def _has_ignored_twin(self, file: File, version: Version) -> bool:
        folders = {os.path.dirname(file.path), file.root}
        alike = (path for each in folders for path in self._sizes_in(each).get(version.size, ()))
        if not (twins := [path for path in alike if _content_name(path) == version.copy]):
            return False
        from taskfence.guards.ignored import is_ignored

        return any(map(is_ignored, twins[:_MOST_TWINS]))

    def _sizes_in(self, folder: str) -> dict[int, list[str]]:
        """Less the files of this look, which git does not ignore."""
        if folder not in self._by_size:
            by_size = self._by_size[folder] = {}
            paths = {f"{folder}/{name}" for name in storage.names_in(folder)}
            for path in paths.difference(file.path for file in self._changed):
                by_size.setdefault(storage.size_of(path), []).append(path)
        return self._by_size[folder]

    def _is_in_git(self, file: File) -> bool:
        """Its name or its content, as after a folder was renamed. Git is asked once for all."""
        if self._in_git is None:
            by_repository: dict[str, list[str]] = {}
            for each in self._changed:
                by_repository.setdefault(self._saver.repository_of(each), []).append(each.path)
            self._in_git = {path for each in by_repository.items() for path in _known_to_git(*each)}
        return file.path in self._in_git


def _content_name(path: str) -> str:
    return copies.name_of(copies.content_of(path) or b"")


def _known_to_git(root: str, paths: Sequence[str]) -> list[str]:
    from taskfence.git import commits, objects
    from taskfence.git.process import Git

    small = (p for p in paths if storage.size_of(p) <= copies.LARGEST_FILE and "\n" not in p)
    names = {path: f"HEAD:{path[len(root) + 1 :]}" for path in small if os.path.isfile(path)}
    try:
        ids = dict(zip(names, commits.blob_ids(git := Git(root), list(names)), strict=True))
        found = objects.find_blobs(git, {*names.values(), *ids.values()})
    except TaskfenceError:
        return []  # A file has gone meanwhile. In doubt, a version is kept private.
    return [path for path in names if names[path] in found or ids[path] in found]
