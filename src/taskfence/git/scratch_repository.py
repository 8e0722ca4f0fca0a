"""A throwaway repository, whose git sees the given environment and none of this process's."""

import subprocess
from collections.abc import Mapping
from pathlib import Path

from taskfence.git.process import GitError

_IDENTITY = ("-c", "user.name=taskfence", "-c", "user.email=scratch@taskfence.invalid")


class ScratchRepository:
    def __init__(self, root: Path, env: Mapping[str, str]) -> None:
        self.root, self._env = root, env
        root.mkdir()
        self._git("init", "--initial-branch=main", "--template=")

    def stage(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text, encoding="utf-8")
        self._git("add", "--", *files)

    def commit(self, files: Mapping[str, str]) -> str:
        self.stage(files)
        self._git("commit", "-m", "Scratch")
        return self._git("rev-parse", "HEAD")

    def start_branch(self, name: str) -> None:
        self._git("checkout", "-b", name)

    def _git(self, *args: str) -> str:
        argv = ["git", *_IDENTITY, *args]
        done = subprocess.run(
            argv, cwd=self.root, env=self._env, capture_output=True, errors="replace"
        )
        if done.returncode:
            raise GitError(args, done.stderr.strip())
        return done.stdout.strip()
