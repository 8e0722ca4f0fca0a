"""Building trees and commits in an index of their own, with no checkout."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from itertools import product

from taskfence.git import config, objects, three_way
from taskfence.git.objects import Entry
from taskfence.git.process import Git, GitError, nul_joined

# Patches come from git, from plain `diff -u`, and from models that miscount lines.
_PREFIXES = ("-p1", "-p0")
# Recounting goes first, since git drops in silence the lines past a count that is too low.
_HUNK_STYLES = ("--recount", "--no-recount", "--unidiff-zero")
_REJECTED = (1, 128)  # How `git apply` exits for a patch that it cannot read or fit.


class PatchConflict(Exception):
    """The patch does not fit the file as it now is."""


class PatchOutOfBounds(Exception):
    """The patch touches `paths` besides the one that it was requested for."""

    def __init__(self, paths: list[str]) -> None:
        self.paths = paths


@contextmanager
def tree_builder(git: Git) -> Iterator["TreeBuilder"]:
    with tempfile.TemporaryDirectory(prefix="taskfence-") as folder:
        yield TreeBuilder(git, folder)


class TreeBuilder:
    def __init__(self, git: Git, folder: str) -> None:
        self._git = git.with_env(GIT_INDEX_FILE=f"{folder}/index")

    def entry(self, tree: str, path: str) -> Entry | None:
        query = ("--literal-pathspecs", "ls-tree", "-z", "--full-tree", tree, "--", path)
        rows = self._git.run(*query).fields
        return Entry(*rows[0].split("\t")[0].split()) if rows else None

    def with_files(self, tree: str, files: dict[str, Entry | None]) -> str:
        """`tree` with these files set, or removed where the entry is None."""
        absent = Entry("0", "blob", "0" * len(tree))
        entries = {path: entry or absent for path, entry in files.items()}
        rows = (f"{entry.mode} {entry.id}\t{path}" for path, entry in entries.items())
        self._git.run("read-tree", tree)
        self._git.run("update-index", "-z", "--index-info", stdin=nul_joined(rows))
        return self._git.run("write-tree").text

    def with_contents(self, tree: str, contents: Mapping[str, bytes]) -> str:
        """`tree` with new content in some of its files, which keep their modes."""
        files: dict[str, Entry | None] = {
            path: Entry(old.mode, "blob", objects.write_blob(self._git, content))
            for path, content in contents.items()
            if (old := self.entry(tree, path))
        }
        return self.with_files(tree, files) if files else tree

    def with_patch(self, tree: str, path: str, patch: bytes, bases: Sequence[str]) -> str:
        """`tree` with a patch to `path`, written against one of `bases` or `tree` itself."""
        if strays := other_paths_in(self._git, patch, path):
            raise PatchOutOfBounds(strays)
        # A patch made in a checkout with CRLF endings may be meant for a file stored with LF.
        spellings = dict.fromkeys((patch, patch.replace(b"\r\n", b"\n")))
        for base, spelling in product((*bases, tree), spellings):
            if patched := self._applied(base, path, spelling):
                ours, before, theirs = (self.entry(each, path) for each in (tree, base, patched))
                return self.with_files(tree, {path: self._merged(ours, before, theirs)})
        raise PatchConflict

    def commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """A commit as the user would make it: in their name, and signed if theirs are."""
        return objects.write_commit(self._committer, tree, parents, message, *self._signing)

    @cached_property
    def _signing(self) -> list[str]:
        return ["-S"] if config.is_true(self._git, "commit.gpgsign") else []

    @cached_property
    def _committer(self) -> Git:
        has_identity = self._git.run("var", "GIT_COMMITTER_IDENT", ok=(0, 128)).code == 0
        return self._git if has_identity else objects.as_taskfence(self._git)

    def _applied(self, base: str, path: str, patch: bytes) -> str:
        """The patched tree, if some reading of the patch fits and changes `path` alone."""
        for style in product(_HUNK_STYLES, _PREFIXES):
            self._git.run("read-tree", base)
            apply = ("apply", "--cached", "--whitespace=nowarn", *style)
            if self._git.run(*apply, "--check", stdin=patch, ok=(0, *_REJECTED)).code == 0:
                self._git.run(*apply, stdin=patch)
                patched = self._git.run("write-tree").text
                if objects.changed_paths(self._git, base, patched) == [path]:
                    return patched
        return ""

    def _merged(self, ours: Entry | None, base: Entry | None, theirs: Entry | None) -> Entry | None:
        ids = [entry.id if entry else "" for entry in (ours, base, theirs)]
        if ids[0] in ids[1:]:
            return theirs
        if not ours or not theirs or not ours.mode.startswith("100"):
            raise PatchConflict
        blobs = objects.read_blobs(self._git, set(filter(None, ids)))
        text = self._merged_text(*(blobs.get(blob, b"") for blob in ids))
        return Entry(ours.mode, "blob", objects.write_blob(self._git, text))

    def _merged_text(self, ours: bytes, base: bytes, theirs: bytes) -> bytes:
        if three_way.is_binary(ours, base, theirs):
            raise PatchConflict
        texts = map(three_way.with_last_line_ended, (ours, base, theirs))
        pieces = three_way.merge_texts(self._git, *texts, with_base=True)
        return b"".join(map(_keep_both_insertions, pieces))


def _keep_both_insertions(piece: bytes | three_way.ConflictHunk) -> bytes:
    if isinstance(piece, bytes):
        return piece
    if piece.base:
        raise PatchConflict
    return piece.ours + piece.theirs


def other_paths_in(git: Git, patch: bytes, path: str) -> list[str]:
    """What a patch says it touches besides `path`. Raises `GitError` if it is no patch."""
    # Recounting is the last resort here: it can take a second file's header for a hunk's lines.
    for counting in ("--no-recount", "--recount"):
        readings = [_paths_named(git, patch, counting, prefix) for prefix in _PREFIXES]
        if others := [sorted(named - {path}) for named in readings if named]:
            return min(others, key=len)
    raise GitError(["apply"], git.attempt("apply", "--numstat", stdin=patch).error)


def _paths_named(git: Git, patch: bytes, *style: str) -> set[str]:
    listing = ("apply", "--numstat", "-z", *style)
    forward = git.run(*listing, stdin=patch, ok=(0, *_REJECTED))
    if forward.code:
        return set()
    # Only in reverse does a rename show its source.
    rows = forward.fields + git.run(*listing, "-R", stdin=patch).fields
    return {row.split("\t", 2)[-1] for row in rows}
