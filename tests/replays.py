"""Set-up that hundreds of tests share is done once in each process, and then copied.

It seems to have been done a minute ago, to the first test as to the others. Git counts whole
seconds, so a fresh commit would now and then count as the test's own.
"""

import os
import stat
import time
from pathlib import Path
from unittest import mock

_AGE = 60


class Replays:
    def __init__(self):
        self._results = {}

    def run(self, name, repo, step):
        """A copy serves only if the repository, HOME and PATH are as they were the first time."""
        before, then = dict(_entries(repo.path)), int(time.time()) - _AGE
        # The index holds the files' inodes.
        compared = frozenset((before | {".git/index": None}).items())
        key = (name, compared, frozenset(_entries(Path.home())), os.environ["PATH"])
        if key not in self._results:
            dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"{then} +0000")
            with mock.patch.dict(os.environ, dates):
                step()
            after = dict(_entries(repo.path))
            assert before.keys() <= after.keys(), "a replay removes nothing"
            made = {path: entry for path, entry in after.items() if entry != before.get(path)}
            self._results[key] = repo.path, made
        first, made = self._results[key]
        repo.path.mkdir(exist_ok=True)
        for path, (mode, content) in made.items():
            if path == ".git/taskfence-launcher":  # It names its bytecode.
                content = content.replace(bytes(first), bytes(repo.path))
            _make(f"{repo.path}/{path}", mode, content, then)
        repo.git("update-index", "-q", "--refresh")
        return repo


def _entries(top, above=""):
    """The path of everything in `top`, folders before their files, with its mode and content."""
    for entry in os.scandir(top) if os.path.isdir(top) else ():
        path, mode = above + entry.name, entry.stat(follow_symlinks=False).st_mode
        if stat.S_ISDIR(mode):
            yield path, (mode, None)
            yield from _entries(entry, f"{path}/")
        elif stat.S_ISLNK(mode):
            yield path, (mode, os.readlink(entry))
        else:
            with open(entry, "rb", buffering=0) as file:
                yield path, (mode, file.read())


def _make(path, mode, content, changed_at):
    if stat.S_ISDIR(mode):
        if not os.path.isdir(path):
            os.mkdir(path, mode)
        return
    if os.path.lexists(path):
        os.unlink(path)
    if stat.S_ISLNK(mode):
        os.symlink(content, path)
    else:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, mode), "wb") as file:
            file.write(content)
    os.utime(path, (changed_at, changed_at), follow_symlinks=False)
