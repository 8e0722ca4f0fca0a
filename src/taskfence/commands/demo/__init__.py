"""`demo`: a guided run with real git in a scratch repository. Every step's result is checked."""

import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from taskfence.commands.demo import story
from taskfence.errors import TaskfenceError
from taskfence.install.scratch_home import scratch_environment
from taskfence.messages.outcome import Outcome, Progress

_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.org\n[init]\ndefaultBranch = main\n"


def demo(show: Progress, keep: bool) -> Outcome:
    folder = Path(tempfile.mkdtemp(prefix="taskfence-demo-")).resolve()
    try:
        stage = _Stage(folder)
        for item in story.STORY:
            if isinstance(item, str):
                show(f"\n== {item}")
            else:
                stage.play(item, show)
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
    where = f"The repository is in {stage.shop}." if keep else "The scratch repository is removed."
    data = {"steps": stage.played, "path": str(stage.shop) if keep else None}
    return Outcome("ok", f"\nEvery step went as told. {where}", data)


class _Stage:
    def __init__(self, folder: Path) -> None:
        self.shop = folder / "shop"
        self.played: list[dict[str, object]] = []
        programs = folder / "bin"
        python = f"#!/bin/sh\nexec {shlex.quote(sys.executable)}"
        _write(
            folder,
            {
                ".gitconfig": _GIT_CONFIG,
                "bin/python": f'{python} "$@"\n',
                "bin/taskfence": f'{python} -m taskfence "$@"\n',
            },
        )
        for program in programs.iterdir():
            program.chmod(0o755)
        _write(self.shop, story.FILES)
        self._env = scratch_environment(str(folder))
        self._env["PATH"] = f"{programs}{os.pathsep}{self._env.get('PATH', os.defpath)}"
        self._env.setdefault("PYTHONUSERBASE", site.getuserbase())  # It would move with HOME.

    def play(self, step: story.Step, show: Progress) -> None:
        _write(self.shop, step.files)
        show(f"\n{step.who}$ {step.command}")
        done = subprocess.run(
            ["sh", "-c", step.command],
            cwd=self.shop,
            env=self._env | {"TASKFENCE_OWNER": step.who},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        for line in done.stdout.splitlines():
            show(f"    {line}".rstrip())
        self.played.append({"who": step.who, "command": step.command, "exit_code": done.returncode})
        if done.returncode != step.exit_code or step.says not in done.stdout:
            raise TaskfenceError(
                f"the demo expected exit code {step.exit_code} and {step.says!r} from that step.",
                "Check that git is 2.38 or later. If it is, please report this.",
            )


def _write(folder: Path, files: Mapping[str, str]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)
