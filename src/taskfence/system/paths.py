"""One name for each file, where the file system ignores letter case or Unicode form.

A path is keyed as the file system names it, so two spellings of one file are one.
"""

from __future__ import annotations

import os

from taskfence.system import storage


def resolved(path: str | os.PathLike[str]) -> str:
    """As `os.path.realpath`, with each part that exists spelled as its folder lists it."""
    return Speller().path(os.path.realpath(path))


def folded(name: str) -> str:
    """The same for all spellings that a file system may take for one name."""
    if name.isascii():
        return name.lower()
    from unicodedata import normalize

    return normalize("NFD", name).casefold()


def ignores_case(path: str) -> bool:
    """Whether this file, which has a letter in its name, is also found in the other case."""
    folder, name = os.path.split(path)
    other = storage.inode_of(f"{folder}/{name.swapcase()}")
    return bool(other) and other == storage.inode_of(path)


class Speller:
    """It lists each folder at most once, so keep one only for as long as no file is renamed."""

    __slots__ = ("_listings", "_names")

    def __init__(self) -> None:
        self._listings: dict[str, set[str]] = {}
        self._names: dict[tuple[str, str], str] = {}

    def path(self, path: str) -> str:
        """An absolute path with no `..` in it. A symlink stays what it is."""
        spelled = ""
        for name in filter(None, path.split("/")):
            spelled += f"/{self.name(spelled, name)}"
        return spelled or "/"

    def name(self, folder: str, name: str) -> str:
        """As `folder` lists it; as it is given, if there is no such file."""
        if (folder, name) not in self._names:
            is_sure = not _may_be_listed_otherwise(folder, name)
            self._names[folder, name] = name if is_sure else self._listed(folder, name)
        return self._names[folder, name]

    def _listed(self, folder: str, name: str) -> str:
        if folder not in self._listings:
            self._listings[folder] = set(storage.names_in(f"{folder}/"))
        if name in (listing := self._listings[folder]):
            return name
        wanted = folded(name)
        return next((each for each in listing if folded(each) == wanted), name)


def _may_be_listed_otherwise(folder: str, name: str) -> bool:
    """Where case counts, an ASCII name costs one `lstat` and no listing."""
    if name.isascii():
        other = name.swapcase()
        if other == name or not os.path.lexists(f"{folder}/{other}"):
            return False
    return os.path.lexists(f"{folder}/{name}")


def has_program(folder: str, program: str, env: dict[str, str] | None = None) -> bool:
    places = [""] if "/" in program else os.get_exec_path(env)
    files = (os.path.join(folder, each, program) for each in places)
    return any(os.path.isfile(file) and os.access(file, os.X_OK) for file in files)
