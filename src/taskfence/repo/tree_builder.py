"""Editing a tree in an index of its own, with no checkout."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from taskfence.repo import objects
from taskfence.repo.git import Git, GitError, nul_joined

# Patches come from git, from plain `diff -u`, and from models that miscount lines.
_PATCH_STYLES = (("-p1",), ("-p0",), ("-p1", "--recount"), ("-p1", "--unidiff-zero"))
_MARKER = 41
_CONFLICT = re.compile(
    rb"^<{%d} .*?\n(.*?)^\|{%d} .*?\n(.*?)^={%d}\r?\n(.*?)^>{%d} .*?\n" % ((_MARKER,) * 4),
    re.MULTILINE | re.DOTALL,
)


class PatchConflict(Exception):
    pass


class PatchOutOfBounds(Exception):
    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


class TreeBuilder:
    def __init__(self, git: Git, folder: str) -> None:
        self._git = git.with_env(GIT_INDEX_FILE=f"{folder}/index")
        self._folder = folder

    def with_files(self, tree: str, files: dict[str, objects.Entry | None]) -> str:
        """`tree` with these files set, or removed where the entry is None."""
        self._git.run("read-tree", tree)
        absent = objects.Entry("0", "blob", "0" * len(tree))
        rows = (
            f"{(entry or absent).mode} {(entry or absent).id}\t{path}"
            for path, entry in files.items()
        )
        self._git.run("update-index", "-z", "--index-info", stdin=nul_joined(rows))
        return self._git.run("write-tree").text

    def with_patch(self, tree: str, path: str, patch: bytes, bases: Sequence[str]) -> str:
        """`tree` with a patch to `path`, written against one of `bases` or `tree` itself."""
        for base in (*bases, tree):
            if patched := self._applied(base, path, patch):
                before, theirs, ours = (
                    self.entry(version, path) for version in (base, patched, tree)
                )
                return self.with_files(tree, {path: self._merged(before, ours, theirs)})
        raise PatchConflict

    def entry(self, tree: str, path: str) -> objects.Entry | None:
        listing = self._git.run(
            "--literal-pathspecs", "ls-tree", "-z", "--full-tree", tree, "--", path
        )
        return next((objects.Entry(*row.split("\t")[0].split()) for row in listing.fields), None)

    def _applied(self, base: str, path: str, patch: bytes) -> str:
        strays: list[str] = []
        for style in _PATCH_STYLES:
            self._git.run("read-tree", base)
            if (
                self._git.attempt(
                    "apply", "--cached", "--whitespace=nowarn", *style, stdin=patch
                ).code
                == 0
            ):
                patched = self._git.run("write-tree").text
                others = [
                    each for each in objects.changed_paths(self._git, base, patched) if each != path
                ]
                if not others:
                    return patched
                strays = strays or others
        if strays := strays or other_paths_in(self._git, patch, path):
            raise PatchOutOfBounds(strays)
        return ""

    def _merged(
        self, base: objects.Entry | None, ours: objects.Entry | None, theirs: objects.Entry | None
    ) -> objects.Entry | None:
        ids = [entry.id if entry else "" for entry in (ours, base, theirs)]
        if ids[0] in ids[1:]:
            return theirs
        if not ours or not theirs or not ours.mode.startswith("100"):
            raise PatchConflict
        blobs = objects.read_blobs(self._git, set(filter(None, ids)))
        files = [os.path.join(self._folder, name) for name in ("ours", "base", "theirs")]
        for file, blob in zip(files, ids, strict=True):
            with open(file, "wb") as output:
                output.write(blobs.get(blob, b""))
        result = self._git.attempt(
            "merge-file", "-p", "--diff3", f"--marker-size={_MARKER}", *files
        )
        if not 0 <= result.code < 128:
            raise PatchConflict
        text = _CONFLICT.sub(_keep_both_insertions, result.output)
        return objects.Entry(ours.mode, "blob", objects.write_blob(self._git, text))


def _keep_both_insertions(conflict: re.Match[bytes]) -> bytes:
    ours, replaced, theirs = conflict.groups()
    if replaced:
        raise PatchConflict
    return ours + theirs


def other_paths_in(git: Git, patch: bytes, path: str) -> list[str]:
    """What a patch says it touches besides `path`. Raises `GitError` if it is no patch."""
    readings = []
    for style in _PATCH_STYLES:
        # Backwards, a rename shows its source.
        results = [
            git.attempt("apply", "--numstat", "-z", *style, *way, stdin=patch)
            for way in ((), ("-R",))
        ]
        if results[0].code == 0:
            named = {row.split("\t", 2)[-1] for result in results for row in result.fields}
            readings.append(sorted(named - {path}))
    if not readings:
        raise GitError(["apply"], results[0].error)
    return min(readings, key=len)


@contextmanager
def tree_builder(git: Git) -> Iterator[TreeBuilder]:
    with tempfile.TemporaryDirectory(prefix="taskfence-") as folder:
        yield TreeBuilder(git, folder)
