"""Patches between HEAD and files that exist only in memory. The repository is only read."""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from taskfence.core.lines.text import SYMLINK, Text
from taskfence.core.value import Value
from taskfence.git import objects
from taskfence.git.checkout import Checkout, head_of
from taskfence.git.process import Git, nul_joined
from taskfence.system import storage

_SETTINGS = (
    *("core.fileMode=true", "core.symlinks=true", "core.safecrlf=false", "core.splitIndex=false"),
    *("core.sparseCheckout=false", "core.fsmonitor=false", "core.hooksPath=/dev/null"),
)
_FLAGS = tuple(word for setting in _SETTINGS for word in ("-c", setting))

Files = Mapping[str, Text | None]  # By path from the root, as on disk. None is a deleted file.


class Patch(Value):
    text: bytes = b""
    stat: bytes = b""
    paths: tuple[str, ...] = ()
    added: int = 0
    removed: int = 0

    def __add__(self, other: "Patch") -> "Patch":
        return Patch(*(mine + getattr(other, name) for name, mine in self.fields().items()))


def patch_between(repository: Checkout, old: Files, new: Files, prefix: str = "") -> Patch:
    """From HEAD with the `old` files to HEAD with the `new`. Each path gets the `prefix`."""
    if old == new:
        return Patch()
    with _scratch(repository) as folder:
        git = repository.git.with_env(**_own_storage(folder))
        _index_from_head(git, head_of(repository).commit, {*old, *new})
        sides = (("old", old), ("new", new))
        trees = [_tree(repository, each, folder / name) for name, each in sides]
        compare = ("diff-tree", "-r", "-M", *trees)
        prefixes = (f"--src-prefix=a/{prefix}", f"--dst-prefix=b/{prefix}")
        both = git.run(*compare, "--stat", "--summary", "--patch", "--binary", *prefixes).output
        stat, blank_line, text = both.partition(b"\n\n")
        stat += blank_line[:1]
        paths, added, removed = _counted(git.run(*compare, "--numstat", "-z").fields)
    return Patch(text, stat, tuple(prefix + path for path in paths), added, removed)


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


@contextmanager
def _scratch(repository: Checkout) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="taskfence-diff-") as name:
        (folder := Path(name) / "objects/info").mkdir(parents=True)
        (folder / "alternates").write_bytes(os.fsencode(f"{repository.common_dir}/objects\n"))
        yield Path(name)


def _own_storage(folder: Path) -> dict[str, str]:
    return {"GIT_OBJECT_DIRECTORY": f"{folder}/objects", "GIT_INDEX_FILE": f"{folder}/index"}


def _index_from_head(git: Git, head: str, names: set[str]) -> None:
    """With only these files and the attributes that bear on them: a whole index is slow."""
    folders = {folder for name in names for folder in Path(name).parents}
    wanted = names | {str(folder / ".gitattributes") for folder in folders}
    entries = objects.entries_at(git, head, wanted) if head else {}
    rows = (f"{entry.mode} {entry.id}\t{name}" for name, entry in entries.items())
    git.run(*_FLAGS, "update-index", "-z", "--index-info", stdin=nul_joined(rows))


def _tree(repository: Checkout, files: Files, folder: Path) -> str:
    """Git reads the files from a folder, so that its filters and line endings apply."""
    folder.mkdir()
    for name, text in files.items():
        if text is not None:
            _put(folder / name, text)
    index = folder.with_suffix(".index")
    if of_head := storage.read(f"{folder.parent}/index"):
        index.write_bytes(of_head)
    where = {
        "GIT_DIR": repository.git_dir,
        "GIT_WORK_TREE": str(folder),
        "GIT_INDEX_FILE": str(index),
    }
    there = Git(str(folder), _own_storage(folder.parent) | where)
    if files:
        update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
        there.run(*_FLAGS, *update, stdin=nul_joined(sorted(files)))
    return there.run(*_FLAGS, "write-tree", "--missing-ok").text


def _put(file: Path, text: Text) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    if text.mode == SYMLINK:
        file.symlink_to(os.fsdecode(text.content))
    else:
        file.write_bytes(text.content)
        file.chmod(text.mode & 0o777)


def _counted(fields: list[str]) -> tuple[list[str], int, int]:
    """A rename's two names follow its numbers, and a binary file has dashes for numbers."""
    paths, added, removed = [], 0, 0
    remaining = iter(fields)
    for row in remaining:
        plus, minus, path = row.split("\t", 2)
        paths += [path] if path else [next(remaining), next(remaining)]
        if plus != "-":
            added, removed = added + int(plus), removed + int(minus)
    return paths, added, removed
