"""Making a save: a copy named by its content, then a line in the log that says what it is.

Neither is ever changed in place, so a kill or a full disk costs only the save being made.
"""

from __future__ import annotations

import os
import stat
import time

from taskfence.core.value import Value
from taskfence.system import quick_json, storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.git.checkout import Checkout

FORMAT = 1
LARGEST_FILE = 5 << 20
LARGEST_IGNORED_FILE = 64 << 20  # Room for a local database. Few such files are ever copied.
MOST_FILES_A_CALL = 1000
MOST_BYTES = 256 << 20
MOST_BYTES_A_CALL = 128 << 20
MOST_BYTES_OF_BYSTANDERS = 16 << 20  # Of those, for the files that no call has to do with.
PRIVATE = 0o600
_PATIENCE = 3.0  # Seconds, for a pruning or a save in a process that may be stopped.

TOO_LARGE = f"a save holds at most {LARGEST_FILE >> 20} MiB"
IGNORED_TOO_LARGE = f"a save of an ignored file holds at most {LARGEST_IGNORED_FILE >> 20} MiB"
TOO_MANY = f"one call saves at most {MOST_FILES_A_CALL:,} files"
TOO_MUCH = "it is more than one call saves"
PRUNED = f"all saves together hold at most {MOST_BYTES >> 20} MiB"
BOUNDS = (TOO_LARGE, TOO_MANY, TOO_MUCH)

# Why a version is in the log: a call left it, it was found with no author, or it is being lost.
LEFT, FOUND, REPLACED = "left", "found", "replaced"


class Version(Value):
    copy: str  # The name of its content.
    mode: int
    size: int


class NotSaved(Exception):
    pass


def promise_of(text: bytes | None) -> str:
    """Spacing is left out, since clients change line endings and hooks format each edit."""
    return "" if text is None else name_of(unspaced(text))


def unspaced(text: bytes) -> bytes:
    return b"".join(text.split())


def name_of(content: bytes) -> str:
    from _blake2 import blake2b  # `hashlib` would load OpenSSL.

    return blake2b(content, digest_size=16).hexdigest()


def save_id(worktree: str, path: str, version: Version) -> str:
    """The same for one version of one file, however often it is logged."""
    return name_of(os.fsencode(f"{worktree}\0{path}\0{version.copy}\0{version.mode}"))[:10]


def largest_file(is_ignored: bool) -> int:
    return LARGEST_IGNORED_FILE if is_ignored else LARGEST_FILE


def read_version(path: str, is_ignored: bool = False) -> tuple[Version, bytes] | None:
    """None unless it is a file or a symlink. A symlink's content is its target."""
    try:
        found = os.lstat(path)
        if stat.S_ISLNK(found.st_mode):
            content = os.fsencode(os.readlink(path))
        elif not stat.S_ISREG(found.st_mode):
            return None
        elif found.st_size > largest_file(is_ignored):
            raise NotSaved(IGNORED_TOO_LARGE if is_ignored else TOO_LARGE)
        else:
            with open(path, "rb", buffering=0) as file:
                content = file.readall()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise NotSaved(error.strerror) from None
    return Version(name_of(content), found.st_mode, len(content)), content


def content_of(path: str, is_ignored: bool = False) -> bytes | None:
    """None unless a save could hold it."""
    try:
        return found[1] if (found := read_version(path, is_ignored)) else None
    except NotSaved:
        return None


def _copy_in(folder: str, version: Version) -> str:
    return f"{folder}/copies/{version.copy}"


class Saves:
    """This user's saves of one repository."""

    holds_ignored = False

    def __init__(self, checkout: Checkout, folder: str = "") -> None:
        self.folder = folder or checkout.local(f"saves/{os.getuid()}")
        self.log = f"{self.folder}/log"
        self.list_of_outside = f"{self.folder}/outside"
        self._patience = _PATIENCE
        self._batch = os.urandom(4).hex()  # Tells the lines of one hook or command from the next.

    def copy_of(self, version: Version) -> str:
        """Here, unless only one of the clone's folders outside the repository has that content."""
        if os.path.lexists(here := _copy_in(self.folder, version)):
            return here
        folders = filter(None, storage.read_line(self.list_of_outside).split("\n"))
        return next(filter(os.path.lexists, (_copy_in(each, version) for each in folders)), here)

    def read(self, version: Version | None) -> bytes | None:
        return storage.read(self.copy_of(version)) if version else None

    def has(self, version: Version) -> bool:
        return storage.size_of(self.copy_of(version)) == version.size

    def has_here(self, version: Version) -> bool:
        return storage.size_of(_copy_in(self.folder, version)) == version.size

    def lock(self, shared: bool) -> storage.Lock:
        """Saving shares it and pruning does not, so that no new line names a pruned copy."""
        self.require_private_folder()
        return storage.Lock(f"{self.folder}/lock", shared, wait=False, patience=self._patience)

    def add(self, version: Version, content: bytes | None, **facts: str | bool) -> bool:
        """True if it made a copy. Without `content`, it only logs a saved version once more."""
        entry = {"format": FORMAT, "at": time.time(), **version.fields(), "batch": self._batch}
        # The first newline ends a line that a full disk cut short.
        line = f"\n{quick_json.dumps(entry | facts)}\n".encode()
        is_new = False
        try:
            with self.lock(shared=True) as lock:
                if lock.busy:
                    self._patience = 0
                    raise NotSaved(f"{self.folder} is locked by another process")
                if content is not None and not self.has_here(version):
                    storage.replace(_copy_in(self.folder, version), content, PRIVATE)
                    is_new = True
                storage.put(self.log, line, os.O_APPEND, PRIVATE)
        except OSError as error:
            raise NotSaved(error.strerror) from None
        return is_new

    def require_private_folder(self) -> None:
        if not os.path.lexists(self.folder):
            storage.make_folder(os.path.dirname(self.folder))
            os.makedirs(self.folder, 0o700, exist_ok=True)
        found = os.lstat(self.folder)
        if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid():
            raise NotSaved(f"{self.folder} is not this user's own folder")
        if found.st_mode & 0o077:
            os.chmod(self.folder, 0o700)
