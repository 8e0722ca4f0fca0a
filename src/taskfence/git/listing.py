"""`git status` of a whole checkout. It is the slowest step of a hook, so it can begin early."""

from __future__ import annotations

import os

from taskfence.git.index_copy import FLAGS, IndexCopy
from taskfence.git.process import ties_among
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout
    from taskfence.git.process import Running

STATUS = ("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
BY_ANY_INDEX = (*FLAGS, *STATUS)  # With `GIT_INDEX_FILE`, which may name the copy.
# About 2,500 files. Above that `git status` is too slow to run before a test as well as after it,
# or before each of a quick run of scripts.
LARGEST_INDEX_TO_LIST_OFTEN = 256 << 10
# About 15,000 files. Up to that one core lists them while Python starts, which threads would slow.
_LARGEST_INDEX_FOR_ONE_CORE = 1536 << 10


class Status(dict[str, str]):
    """Git's status letters, by path. It has also said which untracked paths are `folders`."""

    folders: set[str]


class Listing:
    """Git is at work from when this is made. In a large checkout it uses a copy of the index.

    To make that copy pays only if more listings follow before the index changes.
    """

    def __init__(self, checkout: Checkout, makes_copy: bool = True) -> None:
        self.checkout = checkout
        self._copy = copy = IndexCopy(checkout) if is_large(checkout) else None
        self._is_whole = True
        if copy and copy.is_usable():
            self._running = copy.git.start(*BY_ANY_INDEX)
        elif copy and makes_copy and copy.draft():
            self._running = _fill(copy)
            self._is_whole = not os.path.exists(f"{checkout.root}/.gitmodules")
        else:
            self._copy, self._running = None, checkout.git.start(*STATUS)

    def __enter__(self) -> Listing:
        return self

    def __exit__(self, *exception: object) -> None:
        self._running.__exit__(*exception)
        if self._copy and self._copy.is_a_draft:
            self._copy.discard()

    def paths(self) -> Status:
        """Each uncommitted path, from the root. It can be asked once."""
        done = self._running.finish()
        if done.code and self._copy:
            self._copy.discard()
        elif self._copy:
            self._copy.publish()
        has_gone = self._copy and not self._copy.is_usable()  # To git, that is an empty index.
        if done.code or has_gone or not self._is_whole:
            done = self.checkout.git.run(*STATUS)
        return parse_status(done.output)


def renew_copy(checkout: Checkout) -> None:
    """Git reads a folder at every listing, unless it was there when the copy was made."""
    if is_large(checkout) and (copy := IndexCopy(checkout)).draft():
        if _fill(copy).finish().code:
            copy.discard()
        else:
            copy.publish()


def _fill(copy: IndexCopy) -> Running:
    """Writing the copy must run no hook, and lock no submodule's index."""
    alone = ("-c", "core.hooksPath=/dev/null", *STATUS, "--ignore-submodules=dirty")
    return copy.git.with_env(GIT_OPTIONAL_LOCKS="1").start(*FLAGS, *alone)


def index_to_list_by(checkout: Checkout) -> str:
    """For a listing that another program runs. Nothing if `Listing` has more to do first."""
    if ties_among(os.environ):
        return ""
    if not is_large(checkout):
        return f"{checkout.git_dir}/index"
    return copy.file if (copy := IndexCopy(checkout)).is_usable() else ""


def listed_elsewhere(checkout: Checkout, printed: bytes) -> Status | None:
    """What that program printed: git's output, then the index's name if git succeeded."""
    output, end, index = printed.rpartition(b"\0")
    is_current = index and os.fsdecode(index) == index_to_list_by(checkout)
    return parse_status(output + end) if is_current else None


def needs_threads(checkout: Checkout) -> bool:
    return storage.size_of(f"{checkout.git_dir}/index") > _LARGEST_INDEX_FOR_ONE_CORE


def is_large(checkout: Checkout) -> bool:
    return storage.size_of(f"{checkout.git_dir}/index") > LARGEST_INDEX_TO_LIST_OFTEN


def parse_status(output: bytes) -> Status:
    dirty, entries = Status(), os.fsdecode(output).split("\0")[:-1]
    dirty.folders = set()
    for entry in entries:
        if (name := entry[3:])[-1] == "/":
            dirty.folders.add(name := name[:-1])
        if name not in dirty:
            dirty[name] = entry[:2]
    return dirty
