"""Git's merges of commits and of texts, with no checkout."""

import re
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from taskfence.git.merge_driver import DRIVER_KEY
from taskfence.git.objects import Entry
from taskfence.git.process import Git, GitError

OURS, BASE, THEIRS = "2", "1", "3"  # The stages of a conflict.

_BINARY_PROBE = 8000  # Git calls a file binary if this many first bytes hold a NUL.
_ABOUT_CONTENT = ("CONFLICT (contents)", "CONFLICT (binary)")
_MARKER_SIZE = 41  # No file's own text is likely to look like a marker this long.
_CONFLICT = re.compile(
    rb"^<{%d} .*?\n(.*?)(?:^\|{%d} .*?\n(.*?))?^={%d}\r?\n(.*?)^>{%d} .*?\n"
    % ((_MARKER_SIZE,) * 4),
    re.MULTILINE | re.DOTALL,
)


@dataclass
class TreeMerge:
    """`stages` has each path in conflict. `causes` has those where it is not only about content,
    with git's word for what it is about. Both sides changed each of `changed_twice`."""

    tree: str
    stages: dict[str, dict[str, Entry]] = field(default_factory=lambda: defaultdict(dict))
    causes: dict[str, str] = field(default_factory=dict)
    changed_twice: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class ConflictHunk:
    """A conflict in a text. `base` is what both sides replaced."""

    ours: bytes
    base: bytes
    theirs: bytes


def merge_commits(git: Git, ours: str, theirs: str) -> TreeMerge:
    """As git merges without taskfence's driver. Both commits are given by their ids."""
    as_text = ("-c", f"{DRIVER_KEY}=git merge-file --quiet %A %O %B")
    flags = ("--write-tree", "--messages", "-z", "--allow-unrelated-histories")
    result = git.run(*as_text, "merge-tree", *flags, ours, theirs, ok=(0, 1))
    if not result.fields:
        raise GitError(["merge-tree"], result.error)
    # A file that a folder has displaced is listed with its side's name appended.
    fields = iter(re.sub(f"~({ours}|{theirs})$", "", each) for each in result.fields)
    merge = TreeMerge(next(fields))
    while row := next(fields, ""):
        info, path = row.split("\t", 1)
        mode, blob, stage = info.split()
        merge.stages[path][stage] = Entry(mode, "blob", blob)
    for paths, kind in _messages(fields):
        if kind == "Auto-merging":
            merge.changed_twice += paths
        elif kind.startswith("CONFLICT") and kind not in _ABOUT_CONTENT:
            merge.causes |= dict.fromkeys(paths, kind.partition("(")[2].removesuffix(")"))
    if result.code and not merge.stages:  # As when it cannot tell where a folder has gone.
        merge.stages = {path: {} for path in merge.causes or ["."]}
    return merge


def _messages(fields: Iterator[str]) -> Iterator[tuple[list[str], str]]:
    for count in fields:
        *paths, kind, _words = (next(fields) for _ in range(int(count) + 2))
        yield paths, kind


def is_binary(*texts: bytes) -> bool:
    return any(b"\0" in text[:_BINARY_PROBE] for text in texts)


def with_last_line_ended(text: bytes) -> bytes:
    """Otherwise appending to it would count as changing that line."""
    newline = b"\r\n" if b"\r\n" in text else b"\n"
    return text + newline if text and not text.endswith(b"\n") else text


def merge_texts(git: Git, *texts: bytes, with_base: bool = False) -> list[bytes | ConflictHunk]:
    """The merge of ours, the base and theirs. Without `with_base`, conflicts are at their least."""
    style = "--diff3" if with_base else "--no-diff3"
    marked = _merge_file(git, texts, style, f"--marker-size={_MARKER_SIZE}")
    pieces: list[bytes | ConflictHunk] = []
    position = 0
    for found in _CONFLICT.finditer(marked):
        pieces += [marked[position : found.start()], ConflictHunk(*found.groups(b""))]
        position = found.end()
    return [*pieces, marked[position:]]


def with_markers(git: Git, ours: bytes, base: bytes, theirs: bytes, size: str) -> bytes:
    """As a stopped merge leaves the file."""
    return _merge_file(git, (ours, base, theirs), f"--marker-size={size}")


def _merge_file(git: Git, texts: tuple[bytes, ...], *flags: str) -> bytes:
    names = ("ours", "base", "theirs")
    with tempfile.TemporaryDirectory(prefix="taskfence-") as folder:
        files = [Path(folder, name) for name in names]
        for file, text in zip(files, texts, strict=True):
            file.write_bytes(text)
        labels = (word for name in names for word in ("-L", name))
        # Its exit code is the number of conflicts.
        return git.run("merge-file", "-p", *flags, *labels, *map(str, files), ok=range(128)).output
