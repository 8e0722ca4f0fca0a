"""The file system as the command line would have left it so far. The real one is only read."""

from __future__ import annotations

import os

from taskfence.system.paths import Speller

from .effects import UNKNOWN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from .command import Command

FILE = "file"
FOLDER = "folder"
LINK = "link"
SPECIAL = "special"
MISSING = ""

MAX_TEXT = 16 << 20
MAX_CODE = 256 << 10  # A longer program is watched, not parsed.
_MAX_LINKS = 40
_MAX_PATH = 4096
_KINDS = {0o100000: FILE, 0o040000: FOLDER, 0o120000: LINK}


class Stream:
    """Text in a pipe or a file. Most is never looked at, so a piece may be a function.

    `origins` are the files, as they were before the line, that it is made from. `sources` are the
    commands that have printed into it, or the here-document or the written file that it reads.
    """

    __slots__ = ("is_unsure", "origins", "pieces", "sources")

    def __init__(
        self, *pieces: str | Callable[[], str], origins: frozenset[str] = frozenset()
    ) -> None:
        self.pieces = list(pieces)
        self.origins = origins
        self.sources: list[Command | Stream | str] = []
        self.is_unsure = False  # A condition decides which of the pieces are printed.

    def text(self) -> str:
        if self.is_unsure:
            return UNKNOWN
        pieces, self.pieces = self.pieces, [UNKNOWN]  # for a piece that reads this very stream
        texts = [piece if isinstance(piece, str) else piece() for piece in pieces]
        text = "".join(texts) if sum(map(len, texts)) <= MAX_TEXT else UNKNOWN
        self.pieces = [text]
        return text


class Written:
    """What a path has become. The `content` of a link is its target."""

    __slots__ = ("content", "kind")

    def __init__(self, kind: str, content: Stream) -> None:
        self.kind = kind
        self.content = content


class Disk:
    """Pending changes laid over the real files. All paths but `resolve`'s are resolved ones."""

    __slots__ = ("_changes", "_emptied", "_real_kinds", "_speller", "unsure")

    def __init__(self) -> None:
        self._changes: dict[str, dict[str, Written]] = {}  # by folder, then by name
        self._emptied: tuple[str, ...] = ()
        self._real_kinds: dict[str, str] = {}
        self._speller = Speller()
        # Something has run that may have made files which are missing now.
        self.unsure = False

    def resolve(self, path: str, follow: bool = True) -> str:
        """Where an absolute path lands; `follow` is about its last component alone."""
        if len(path) > _MAX_PATH:
            return UNKNOWN
        pending = path.split("/")[::-1]
        resolved, links = "", 0
        while pending:
            name = pending.pop()
            if name == "..":
                resolved = resolved.rpartition("/")[0]
            elif name not in ("", "."):
                child = f"{resolved}/{self._speller.name(resolved, name)}"
                if (follow or pending) and links < _MAX_LINKS and self.kind(child) == LINK:
                    links += 1
                    target = self.link_target(child)
                    pending += target.split("/")[::-1]
                    if UNKNOWN in target:
                        return UNKNOWN
                    if target.startswith("/"):
                        resolved = ""
                else:
                    resolved = child
        return resolved or "/"

    def kind(self, path: str) -> str:
        if change := self._change(path):
            return change.kind
        return MISSING if path.startswith(self._emptied) else self.real_kind(path)

    def real_kind(self, path: str) -> str:
        if path not in self._real_kinds:
            try:
                self._real_kinds[path] = _KINDS.get(os.lstat(path).st_mode & 0o170000, SPECIAL)
            except (OSError, ValueError):
                self._real_kinds[path] = MISSING
        return self._real_kinds[path]

    def link_target(self, path: str) -> str:
        change = self._change(path)
        return change.content.text() if change else os.readlink(path)

    def written(self, path: str) -> Stream | None:
        """The content of a file that this command line wrote."""
        change = self._change(path)
        return change.content if change and change.kind == FILE else None

    def names(self, folder: str) -> list[str]:
        try:
            names = set() if f"{folder}/".startswith(self._emptied) else set(os.listdir(folder))
        except (OSError, ValueError):
            names = set()
        for name, entry in self._changes.get(folder, {}).items():
            (names.add if entry.kind else names.discard)(name)
        return sorted(names)

    def put(self, path: str, kind: str, content: Stream | None = None) -> None:
        folder, name = os.path.split(path)
        self._changes.setdefault(folder, {})[name] = Written(kind, content or Stream(UNKNOWN))

    def make_folders(self, path: str) -> None:
        while path.startswith("/") and not self.kind(path):
            self.put(path, FOLDER)
            path = os.path.dirname(path)

    def remove(self, path: str) -> None:
        if self.kind(path) == FOLDER:
            below = path + "/"
            self._emptied += (below,)
            for folder in [each for each in self._changes if f"{each}/".startswith(below)]:
                del self._changes[folder]
        self.put(path, MISSING)

    def _change(self, path: str) -> Written | None:
        folder, _, name = path.rpartition("/")
        changes = self._changes.get(folder or "/")
        return changes.get(name) if changes else None


def read_file(path: str) -> str:
    """The text of a real file, or UNKNOWN. It never waits on a pipe or a device."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > MAX_TEXT:
            return UNKNOWN
        with open(path, "rb") as file:
            return os.fsdecode(file.read(MAX_TEXT))
    except (OSError, ValueError):
        return UNKNOWN
