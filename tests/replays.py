"""Set-up that hundreds of tests share is done once in each process, and then copied."""

import os
import shutil
from pathlib import Path


class Replays:
    def __init__(self, tmp_path_factory):
        self._new_folder = tmp_path_factory.mktemp
        self._results = {}

    def run(self, name, repo, step):
        """A copy serves only if the repository, HOME and PATH are as they were the first time."""
        key = (name, _files_in(repo.path), _files_in(Path.home()), os.environ["PATH"])
        if key in self._results:
            first, result = self._results[key]
            shutil.rmtree(repo.path, ignore_errors=True)
            shutil.copytree(result, repo.path, symlinks=True, copy_function=_copy)
            for launcher in repo.path.glob(".git/taskfence-launcher"):  # It names its bytecode.
                launcher.write_text(launcher.read_text().replace(str(first), str(repo.path)))
            repo.git("update-index", "-q", "--refresh")
        else:
            step()
            result = shutil.copytree(repo.path, self._new_folder("replay") / "repo", symlinks=True)
            self._results[key] = repo.path, result
        return repo


def _copy(source, target):
    """The bytecode is larger than all the rest, and is replaced but never written in place."""
    (os.link if source.endswith(".bytecode") else shutil.copy2)(source, target)


def _files_in(top):
    """The index is left out, since it holds the files' inodes."""
    return frozenset(
        (os.path.relpath(folder, top), name, Path(folder, name).read_bytes())
        for folder, _, names in os.walk(top)
        for name in names
        if name != "index" and os.path.exists(f"{folder}/{name}")
    )
