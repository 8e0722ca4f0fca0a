"""The Python API, for harnesses that run several agents in one process.

Nothing here changes the process's directory or environment, or keeps a verdict between calls.
"""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from taskfence.core.actor import Actor, named
from taskfence.core.errors import Refused, TaskfenceError, broken_contracts
from taskfence.core.ownership import OWNED_BY_OTHER, WRONG_WORKTREE
from taskfence.core.text import command, composed, step
from taskfence.guards.denials import Denial
from taskfence.guards.scene import Scene, Scenes
from taskfence.guards.writes import judge_files
from taskfence.repo import activity, journal, presence, worktrees
from taskfence.workflows.context import Context
from taskfence.workflows.run import environment_for
from taskfence.workflows.start import start

__all__ = ["Refused", "Repository", "TaskfenceError", "Workspace", "open"]

StrPath = str | os.PathLike[str]


def open(path: StrPath = ".") -> "Repository":
    """The taskfence project that contains `path`. Raises `TaskfenceError` if there is none."""
    return Repository(Path(Scenes().require(os.fspath(path)).checkout.root))


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path

    def workspace(self, task: str, owner: str) -> "Workspace":
        """The task's worktree, as `owner`. Claims and starts the task if need be."""
        scene = Scenes().require(str(self.path))
        actor = Actor(named(scene.board, owner).name)  # Even the integrator claims, here.
        holding = scene.board.holding(composed(task))
        worktree = (
            scene.checkout.worktree(holding.worktree)
            if holding and holding.holds and actor.owns(holding.owner)
            else None
        )
        root = (
            worktree.root
            if worktree
            else start(Context(scene, actor, str(self.path)), task, "").data["path"]
        )
        return Workspace(Path(root), composed(task), actor.name)


class Workspace:
    """One task's worktree. Every call checks again that `owner` still holds the task."""

    def __init__(self, path: Path, task: str, owner: str) -> None:
        self.path = path
        self.task = task
        self.owner = owner

    def read(self, name: StrPath) -> str:
        self._scene()
        return self._inside(name).read_bytes().decode()

    def write(self, name: StrPath, text: str) -> None:
        scene, file, content = self._scene(), self._inside(name), text.encode()
        actor = named(scene.board, self.owner)
        if violations := judge_files(scene, actor, [scene.checkout.relative(str(file))]):
            refusal = Denial(scene.checkout, scene.board, actor, violations).of_write(
                "edit", "the file is unchanged"
            )
            journal.record(scene.checkout, "refused", self.owner, refusal, door="api")
            raise refusal
        activity.note(scene.checkout, actor, [str(file)])
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def run(
        self, argv: Sequence[StrPath], timeout: float | None = None
    ) -> subprocess.CompletedProcess[str]:
        checkout = self._scene().checkout
        with worktrees.use_lock(checkout, checkout.name, shared=True):
            return subprocess.run(
                argv,
                cwd=self.path,
                env=environment_for(checkout, self.owner),
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                check=False,
            )

    def _scene(self) -> Scene:
        scene = Scenes().require(str(self.path))
        if scene.board.problems:
            raise broken_contracts(scene.board.problems)
        holding = scene.board.holding(self.task)
        if not holding or not holding.holds or holding.owner != self.owner:
            now = (
                f"belongs to {holding.owner}" if holding and holding.holds else "is held by nobody"
            )
            raise Refused(
                f"task {self.task} {now}, so {self.owner} cannot use its workspace.", OWNED_BY_OTHER
            )
        if scene.checkout.root != str(self.path) or scene.checkout.name != holding.worktree:
            again = step("To make it again", command("taskfence", "start", self.task))
            raise Refused(
                f"{self.path} is no longer task {self.task}'s worktree.\n{again}", WRONG_WORKTREE
            )
        presence.beat(scene.checkout, self.owner)
        return scene

    def _inside(self, name: StrPath) -> Path:
        file = Path(os.path.realpath(self.path / name))
        scene = Scenes().around(str(file.parent))
        if scene is None or scene.checkout.root != str(self.path):
            raise Refused(
                f"{name} leads to {file}, outside the workspace {self.path}.", WRONG_WORKTREE
            )
        return file
