"""Patches between HEAD and files that exist only in memory. The repository is only read."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from taskfence.core.lines.text import SYMLINK, Text
from taskfence.core.value import Value
from taskfence.git import objects
from taskfence.git.checkout import Checkout, head_of
from taskfence.git.process import Git, nul_joined

_SETTINGS = (
    *("core.fileMode=true", "core.symlinks=true", "core.safecrlf=false", "core.splitIndex=false"),
    *("core.sparseCheckout=false", "core.fsmonitor=false", "core.hooksPath=/dev/null"),
    "core.checkStat=default",  # Else git may read a real file of the same size and age instead.
)
_FLAGS = tuple(word for setting in _SETTINGS for word in ("-c", setting))
# To write many small objects as files, and remove them again, takes far longer.
_INTO_ONE_PACK = ("-c", "core.bigFileThreshold=0", "-c", "core.fsync=none")
_NUMBERS_STAT_AND_PATCH = ("-z", "--numstat", "--stat", "--summary", "--patch", "--binary")
# A rename has two names, and a binary file has dashes for numbers.
_NUMBERS = re.compile(rb"([\d-]+)\t([\d-]+)\t(?:\0([^\0]+)\0)?([^\0]+)\0")

Files = Mapping[str, Text | None]  # By path from the root, as on disk. None is a deleted file.


class Patch(Value):
    text: bytes = b""
    stat: bytes = b""
    paths: tuple[str, ...] = ()
    added: int = 0
    removed: int = 0

    def __add__(self, other: "Patch") -> "Patch":
        return Patch(*(mine + getattr(other, name) for name, mine in self.fields().items()))


class PatchMaker:
    """Its objects and indexes are in `folder`. Each path of a patch gets the `prefix`."""

    def __init__(self, repository: Checkout, folder: str, names: set[str], prefix: str) -> None:
        self._repository, self._folder, self._prefix = repository, folder, prefix
        self._objects = {"GIT_OBJECT_DIRECTORY": f"{folder}/objects"}
        real_objects = os.fsencode(f"{repository.common_dir}/objects\n")
        _put({f"{folder}/objects/info/alternates": Text(real_objects)})
        git = self._git(f"{folder}/index")
        _fill_from_head(git, head_of(repository).commit, names)
        self._head = _tree(git)

    def between(self, old: Files, new: Files) -> Patch:
        """From HEAD with the `old` files to HEAD with the `new`."""
        before = _tree(self._with_staged(old)) if old else self._head
        prefixes = (f"--src-prefix=a/{self._prefix}", f"--dst-prefix=b/{self._prefix}")
        compare = ("diff-index", "--cached", "-M", *_NUMBERS_STAT_AND_PATCH, *prefixes, before)
        return _parsed(self._with_staged(new).run(*_FLAGS, *compare, "--").output, self._prefix)

    def _with_staged(self, files: Files) -> Git:
        """Git reads the files from a folder, so that its filters and line endings apply."""
        folder = tempfile.mkdtemp(dir=self._folder)
        _put({f"{folder}/{name}": text for name, text in files.items() if text is not None})
        shutil.copy2(f"{self._folder}/index", index := f"{folder}.index")
        where = {"GIT_DIR": self._repository.git_dir, "GIT_WORK_TREE": folder}
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        there = Git(folder, self._objects).with_env(GIT_INDEX_FILE=index, **where)
        there.run(*_FLAGS, *_INTO_ONE_PACK, *update, stdin=nul_joined(sorted(files)))
        return self._git(index)

    def _git(self, index: str) -> Git:
        return self._repository.git.with_env(GIT_INDEX_FILE=index, **self._objects)


@contextmanager
def patch_maker(repository: Checkout, names: set[str], prefix: str) -> Iterator[PatchMaker]:
    """For any number of patches to the files that have these `names`."""
    with tempfile.TemporaryDirectory(prefix="taskfence-diff-") as folder:
        yield PatchMaker(repository, folder, names, prefix)


def wants_colour(git: Git) -> bool:
    """In a terminal."""
    return git.run("config", "--get-colorbool", "color.diff", "true").text == "true"


def pager(git: Git) -> str:
    """The shell command that `git diff` would page with, if any."""
    own = git.run("config", "pager.diff", ok=(0, 1)).text
    if own.lower() in ("false", "no", "off", "0"):
        return ""
    is_command = own.lower() not in ("", "true", "yes", "on", "1")
    command = (
        own if is_command and "GIT_PAGER" not in os.environ else git.run("var", "GIT_PAGER").text
    )
    return "" if command == "cat" else command


def _fill_from_head(git: Git, head: str, names: set[str]) -> None:
    """Its index gets only these files and the attributes that bear on them: a whole one is slow."""
    folders = {"", *(name[: slash.end()] for name in names for slash in re.finditer("/", name))}
    wanted = names | {f"{folder}.gitattributes" for folder in folders}
    entries = objects.entries_at(git, head, wanted) if head else {}
    rows = (f"{entry.mode} {entry.id}\t{name}" for name, entry in entries.items())
    git.run(*_FLAGS, "update-index", "-z", "--index-info", stdin=nul_joined(rows))


def _tree(git: Git) -> str:
    """Of its index. This also writes the index, if there is none yet."""
    return git.run(*_FLAGS, "write-tree", "--missing-ok").text


def _put(files: Mapping[str, Text]) -> None:
    for folder in set(map(os.path.dirname, files)):
        os.makedirs(folder, exist_ok=True)
    for file, text in files.items():
        if text.mode == SYMLINK:
            os.symlink(text.content, file)
        else:
            with open(file, "wb") as opened:
                opened.write(text.content)
            os.chmod(file, text.mode & 0o777)


def _parsed(output: bytes, prefix: str) -> Patch:
    """A row of numbers for each file, then the stat, a NUL and the patch."""
    paths, added, removed, at = [], 0, 0, 0
    while row := _NUMBERS.match(output, at):
        plus, minus, *names = row.groups()
        paths += [prefix + os.fsdecode(name) for name in names if name]
        if plus != b"-":
            added, removed = added + int(plus), removed + int(minus)
        at = row.end()
    stat, _, text = output[at:].partition(b"\0")
    return Patch(text, stat, tuple(paths), added, removed)
