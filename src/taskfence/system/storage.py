"""Small local files that may be missing, damaged or unwritable without changing a verdict."""

from __future__ import annotations

import marshal
import os
import stat
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_PRIME = 0xFFFFFFFFFFFFFFC5
_SEAL_SIZE = 8


def digest(data: bytes) -> int:
    """A 64-bit checksum that needs no import. The leading byte makes the length count."""
    number = int.from_bytes(b"\1" + data)
    # Dividing a long number is slow. Folding it in two keeps the remainder.
    while (half := number.bit_length() // 2) > 4096:
        number = (number >> half) * pow(2, half, _PRIME) + (number & ((1 << half) - 1))
    return number % _PRIME


def file_name(text: str) -> str:
    """A file name for any text. Plain names stay readable."""
    if text.isascii() and len(text) < 100 and text.replace("-", "").replace("_", "").isalnum():
        return text
    return f"={digest(text.encode('utf-8', 'replace')):x}"


def seal(value: Any) -> bytes:
    data = marshal.dumps(value)
    return digest(data).to_bytes(_SEAL_SIZE) + data


def unseal(sealed: bytes | None) -> Any:
    """The sealed value, or None if it is damaged."""
    if not sealed or int.from_bytes(sealed[:_SEAL_SIZE]) != digest(sealed[_SEAL_SIZE:]):
        return None
    try:
        return marshal.loads(sealed[_SEAL_SIZE:])
    except (EOFError, TypeError, ValueError):
        return None


def read(path: str, last: int | None = None) -> bytes | None:
    """The file's content, or only its `last` bytes."""
    try:
        with open(path, "rb", buffering=0) as file:
            if last is not None:
                file.seek(max(os.fstat(file.fileno()).st_size - last, 0))
            return file.readall()
    except OSError:
        return None


def read_line(path: str) -> str:
    return os.fsdecode(read(path) or b"").rstrip("\r\n")


def names_in(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def signature(path: str) -> tuple[int, int, int] | None:
    """Differs whenever the file has changed. Its first item is when that was, in nanoseconds."""
    try:
        stat = os.lstat(path)
    except OSError:
        return None
    return stat.st_ctime_ns, stat.st_ino, stat.st_size


def inode_of(path: str) -> int:
    """0 if there is no such file."""
    _, inode, _ = signature(path) or (0, 0, 0)
    return inode


def stamp(path: str) -> str:
    """As `signature`, in text. Nothing unless there is a file or a symlink."""
    try:
        found = os.lstat(path)
    except OSError:
        return ""
    is_file = stat.S_ISREG(found.st_mode) or stat.S_ISLNK(found.st_mode)
    return f"{found.st_ctime_ns} {found.st_ino} {found.st_size}" if is_file else ""


def inode_in(stamp: str | None) -> str:
    return stamp.split()[1] if stamp else ""


def seconds_of(stamp: str) -> int:
    """When the file had last changed."""
    return int(stamp.partition(" ")[0]) // 10**9


def is_folder(path: str) -> bool:
    """A symlink to one is none: to git that is a file."""
    return os.path.isdir(path) and not os.path.islink(path)


def changed_among(stamps: Mapping[str, str]) -> list[str]:
    """The paths that no longer have these stamps."""
    return [path for path, last in stamps.items() if stamp(path) != last]


def size_of(path: str) -> int:
    """-1 for a file that is missing."""
    try:
        return os.lstat(path).st_size
    except OSError:
        return -1


def changed_at(path: str) -> int:
    """In nanoseconds, by the file system's clock; 0 for a file that is missing."""
    found = signature(path)
    return found[0] if found else 0


def open_in_folder(path: str, flags: int, mode: int = 0o666) -> int:
    """Open or create a file, and the folders above it."""
    try:
        descriptor = os.open(path, flags | os.O_CREAT, mode)
    except FileNotFoundError:
        make_folder(os.path.dirname(path))
        descriptor = os.open(path, flags | os.O_CREAT, mode)
    share_like_its_folder(path)
    return descriptor


def make_folder(path: str) -> None:
    if path and not os.path.isdir(path):
        make_folder(os.path.dirname(path))
        os.makedirs(path, exist_ok=True)
        share_like_its_folder(path)


def share_like_its_folder(path: str) -> None:
    """A folder that its group may write is shared between users, as git shares a repository.

    The umask would keep what one of them makes there from the others.
    """
    try:
        above = os.stat(os.path.dirname(path)).st_mode
        if above & stat.S_IWGRP and not above & stat.S_ISVTX:
            mode = os.lstat(path).st_mode
            wanted = above & (0o077 if mode & stat.S_IXUSR else 0o066)
            if wanted & ~mode and not stat.S_ISLNK(mode):
                os.chmod(path, mode | wanted)
    except OSError:  # It is another user's, who has shared it already.
        pass


def put(path: str, data: bytes, flags: int = os.O_TRUNC, mode: int = 0o666) -> None:
    with open(open_in_folder(path, os.O_WRONLY | flags, mode), "wb") as file:
        file.write(data)


def replace(path: str, data: bytes, mode: int = 0o666) -> None:
    """In one step, so that a reader sees the old content or the new."""
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        put(draft, data, mode=mode)
        os.replace(draft, path)
    except BaseException:
        remove(draft)
        raise


def write(path: str, data: bytes, flags: int = os.O_TRUNC, mode: int = 0o666) -> bool:
    """`put`, where failing is an answer."""
    try:
        put(path, data, flags, mode)
    except OSError:
        return False
    return True


def publish(path: str, data: bytes) -> bool:
    """`replace`, where failing is an answer."""
    try:
        replace(path, data)
    except OSError:
        return False
    return True


def remove(path: str) -> None:
    try:
        os.unlink(path)
    except OSError:
        pass


def remove_folder(path: str) -> None:
    """If it is empty."""
    try:
        os.rmdir(path)
    except OSError:
        pass


class Lock:
    """An advisory lock that ends with its process, however that dies.

    Where the lock file cannot be made, the block runs without it and `held` is false. So does a
    block that would not `wait` for another holder, or not beyond `patience` seconds, and then
    `busy` is true.
    """

    def __init__(
        self, path: str, shared: bool = False, wait: bool = True, patience: float = 0
    ) -> None:
        self._path = path
        self._shared = shared
        self._wait = wait and not patience
        self._patience = patience
        self.descriptor = -1
        self.held = False
        self.busy = False

    def __enter__(self) -> Lock:
        import fcntl

        mode = fcntl.LOCK_SH if self._shared else fcntl.LOCK_EX
        try:
            self.descriptor = open_in_folder(self._path, os.O_RDONLY)
            deadline = time.monotonic() + self._patience
            while not self.held:
                try:
                    fcntl.flock(self.descriptor, mode if self._wait else mode | fcntl.LOCK_NB)
                    self.held = True
                except BlockingIOError:
                    if time.monotonic() >= deadline:
                        raise
                    time.sleep(0.01)
        except OSError as error:
            self.busy = isinstance(error, BlockingIOError)
        return self

    def __exit__(self, *_exception: object) -> None:
        if self.descriptor >= 0:
            os.close(self.descriptor)
            self.descriptor, self.held = -1, False
