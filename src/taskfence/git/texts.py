"""Committed and staged files as a checkout has them, after git's filters and line endings."""

from __future__ import annotations

from taskfence.core.lines.text import EXECUTABLE, REGULAR, SYMLINK, Text
from taskfence.git import objects
from taskfence.git.objects import Entry
from taskfence.git.process import if_few, nul_joined

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping

    from taskfence.git.process import Git


class Texts:
    """Of one repository. `fetch` asks git for many at once."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._heeds_modes: bool | None = None
        self._fetched: dict[tuple[str, str], Text | None] = {}

    def at(self, commit: str, path: str, head: str) -> Text | None:
        self.fetch([(commit, path)], head)
        return self._fetched[commit, path]

    def fetch(self, wanted: Iterable[tuple[str, str]], head: str) -> None:
        """Each is a commit and a path. Modes are those of `head`, which spares a git for each."""
        if not (new := {each for each in wanted if each not in self._fetched}):
            return
        now = self._entries(head, {path for _, path in new})
        names = {f"{c}:{p}": (c, p) for c, p in new if c not in ("", head) and "\n" not in p}
        entries = {(commit, path): now[path] for commit, path in new if commit and path in now}
        entries = {key: entry for key, entry in entries.items() if ":".join(key) not in names}
        for name, blob in objects.find_blobs(self._git, names).items():
            path = names[name][1]
            mode = now[path].mode if path in now else f"{REGULAR:o}"
            entries[names[name]] = Entry(mode, "blob", blob.id)
        texts = self._read({(key[1], each.mode, each.id) for key, each in entries.items()})
        self._fetched |= dict.fromkeys(new)
        self._fetched |= {key: texts[key[1], each.mode, each.id] for key, each in entries.items()}

    def staged(self, paths: Collection[str]) -> dict[str, Text | None]:
        pathspecs = if_few(paths)
        rows = self._git.run("--literal-pathspecs", "ls-files", "--stage", "-z", "--", *pathspecs)
        listed = (row.split("\t", 1) for row in rows.fields)
        # A conflict's sides are not staged, and to stage over them would mark it as resolved.
        found = ((path, *info.split()) for info, path in listed if path in paths)
        blobs = {(path, mode, blob) for path, mode, blob, stage in found if stage == "0"}
        return dict.fromkeys(paths) | {key[0]: text for key, text in self._read(blobs).items()}

    def stage(self, files: Mapping[str, Text | None]) -> None:
        rows = []
        for path, text in files.items():
            how = f"--path={path}" if text and text.mode != SYMLINK else "--no-filters"
            content = text.content if text else b""
            blob = self._git.run("hash-object", "-w", how, "--stdin", stdin=content).text
            rows.append(f"{text.mode if text else 0:o} {blob}\t{path}")
        # With a timeout it has a session of its own, and so is never killed with the lock in hand.
        self._git.run("update-index", "-z", "--index-info", stdin=nul_joined(rows), timeout=120)

    def heeds_modes(self) -> bool:
        if self._heeds_modes is None:
            setting = self._git.settings(r"^core\.filemode$").get("core.filemode", "true")
            self._heeds_modes = setting.lower() not in ("false", "no", "off", "0")
        return self._heeds_modes

    def _entries(self, commit: str, paths: Collection[str]) -> dict[str, Entry]:
        found = objects.entries_at(self._git, commit, paths) if commit else {}
        return {path: entry for path, entry in found.items() if entry.kind == "blob"}

    def _read(self, blobs: Collection[tuple[str, str, str]]) -> dict[tuple[str, str, str], Text]:
        """Each is a path, its mode and its blob."""
        links = {blob for _, mode, blob in blobs if int(mode, 8) == SYMLINK}
        targets = objects.read_blobs(self._git, links)
        files = objects.read_filtered(
            self._git, {(blob, path) for path, mode, blob in blobs if int(mode, 8) != SYMLINK}
        )
        return {
            (path, mode, blob): Text(targets[blob], SYMLINK)
            if int(mode, 8) == SYMLINK
            else Text(files[blob, path], git_mode(int(mode, 8)))
            for path, mode, blob in blobs
        }


def git_mode(mode: int) -> int:
    return SYMLINK if mode & 0o170000 == SYMLINK else EXECUTABLE if mode & 0o100 else REGULAR
