"""Commits of checkouts as they stand, made where the repository never sees them."""

import json
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git, nul_joined

# Each of these would make git write in the git directory, run a hook, or refuse a file.
_LEAVE_NO_TRACE = ("core.splitIndex=false", "core.hooksPath=/dev/null", "core.safecrlf=false")
_SETTINGS = [word for setting in _LEAVE_NO_TRACE for word in ("-c", setting)]


@contextmanager
def scratch_objects(checkout: Checkout) -> Iterator["ScratchObjects"]:
    with tempfile.TemporaryDirectory(prefix="taskfence-") as folder:
        yield ScratchObjects(checkout, folder)


class ScratchObjects:
    """Its `git` reads the repository's objects, and writes new ones to a folder of its own."""

    def __init__(self, checkout: Checkout, folder: str) -> None:
        self._folder = folder
        os.mkdir(f"{folder}/objects")
        # Quoted, since git would split the path at a colon.
        real = json.dumps(f"{checkout.common_dir}/objects", ensure_ascii=False)
        self._env = {
            "GIT_OBJECT_DIRECTORY": f"{folder}/objects",
            "GIT_ALTERNATE_OBJECT_DIRECTORIES": real,
        }
        self.git = checkout.git.with_env(**self._env)

    def commit_of(self, checkout: Checkout, parents: list[str], untracked: Collection[str]) -> str:
        """What `git add --all` and a commit would give, less any repository nested there."""
        index = f"{tempfile.mkdtemp(dir=self._folder)}/index"
        with suppress(FileNotFoundError):
            # With its time, by which git decides which entries to check again.
            shutil.copy2(f"{checkout.git_dir}/index", index)
        git = checkout.git.with_env(**self._env, GIT_INDEX_FILE=index)
        nested = (path for path in untracked if os.path.lexists(f"{checkout.root}/{path}/.git"))
        pathspecs = nul_joined([".", *(f":(exclude,literal){path}" for path in nested)])
        flags = ("--all", "--sparse", "--pathspec-from-file=-", "--pathspec-file-nul")
        git.run(*_SETTINGS, "add", *flags, stdin=pathspecs)
        tree = git.run(*_SETTINGS, "write-tree").text
        return objects.write_own_commit(git, tree, parents, "")


def tree_with(checkout: Checkout, paths: Collection[str]) -> str:
    """For a scratch checkout: the tree of its HEAD, with `paths` as they now are."""
    git = checkout.git
    git.run("read-tree", "HEAD")
    git.run("update-index", "--add", "--remove", "-z", "--stdin", stdin=nul_joined(paths))
    return git.run("write-tree").text


def changes(git: Git, old: str, new: str) -> list[str]:
    """The files that differ, and the folders that are gone."""
    flags = ("-r", "-t", "-z", "--no-renames", "--ignore-submodules=none")
    fields = git.run("diff-tree", *flags, old, new, "--").fields
    rows = zip(map(str.split, fields[::2]), fields[1::2], strict=True)
    return [path for (_, new_mode, *_), path in rows if new_mode != "040000"]


def paths_in(git: Git, commit: str) -> bytes:
    """Its files and folders, each ended by a NUL."""
    return git.run("ls-tree", "-r", "-t", "-z", "--name-only", "--full-tree", commit).output
