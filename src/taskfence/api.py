"""The Python API, for harnesses that run several agents in one process.

Nothing here changes the process's directory or environment, or keeps a verdict between calls.
"""

import logging
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from taskfence.commands.start import start
from taskfence.core import acts
from taskfence.core.actor import Actor, named
from taskfence.core.board import Holding
from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.writes import EditRefused, WriteReason
from taskfence.core.text import composed, owner_name
from taskfence.errors import Refused, TaskfenceError, broken_contracts, refused
from taskfence.git import worktrees
from taskfence.guards.checkouts import GuardedCheckout, GuardedCheckouts
from taskfence.store.record import journal
from taskfence.store.record.database import Record
from taskfence.store.state import State
from taskfence.system.paths import has_program, resolved
from taskfence.tasks import running
from taskfence.tasks.context import Context

__all__ = ["Refused", "Repository", "TaskfenceError", "Workspace", "open"]

StrPath = str | os.PathLike[str]

_log = logging.getLogger("taskfence")


def open(path: StrPath = ".") -> "Repository":
    """The taskfence project that contains `path`. Raises `TaskfenceError` if there is none."""
    return Repository(Path(GuardedCheckouts().require(os.fspath(path)).checkout.root))


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path

    def workspace(self, task: str, owner: str) -> "Workspace":
        """The task's worktree, as `owner`. Claims and starts the task if need be."""
        guarded = GuardedCheckouts().require(str(self.path))
        task, owner = composed(task), owner_name(owner)
        holding = guarded.board.holding(task)
        is_held = holding and holding.holds and holding.owner == owner
        if holding and is_held and (worktree := guarded.checkout.worktree(holding.worktree)):
            return Workspace(Path(worktree.root), task, owner)
        # With no integrator's rights, even the integrator claims the task and not only prepares it.
        started = start(Context(guarded, Actor(owner), str(self.path)), task, revision="")
        return Workspace(Path(started.data["path"]), task, owner)


class Workspace:
    """One task's worktree. Every call checks again that `owner` still holds the task."""

    def __init__(self, path: Path, task: str, owner: str) -> None:
        self.path = path
        self.task = task
        self.owner = owner

    def __repr__(self) -> str:
        return f"Workspace(path={str(self.path)!r}, task={self.task!r}, owner={self.owner!r})"

    def read(self, name: StrPath) -> str:
        self._enter()
        return self._resolve(name).read_bytes().decode()

    def write(self, name: StrPath, text: str) -> None:
        content = text.encode()
        guarded, file = self._enter(), self._resolve(name)
        checkout, actor = guarded.checkout, named(guarded.board, self.owner)
        path = checkout.relative(str(file))
        if violations := guarded.fence(actor).verdict_on(acts.REPLACE, [path]):
            denial = guarded.denial(actor, violations)
            refusal = denial.refusal(EditRefused(denial.verdict))
            journal.add(Record(checkout), "refused", self.owner, refusal, door="api")
            raise refusal
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    def run(
        self, argv: Sequence[StrPath], timeout: float | None = None
    ) -> subprocess.CompletedProcess[str]:
        checkout = self._enter().checkout
        runner = running.for_owner(State(checkout), checkout, self.owner, _log.warning)
        words = [argv] if isinstance(argv, str) else list(argv)
        # Without a program to start, there is no wrapper either, and `subprocess` says why.
        wrapper = runner.wrapper if has_program(runner.folder, os.fspath(words[0])) else []
        with worktrees.Usage(checkout, checkout.name).marked():
            done = subprocess.run(
                [*wrapper, *words],
                cwd=runner.folder,
                env=runner.env,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                timeout=timeout,
                check=False,
            )
        done.args = argv
        return done

    def _enter(self) -> GuardedCheckout:
        """The rules as they are now, provided that this is still the owner's worktree."""
        guarded = GuardedCheckouts().around(str(self.path))
        if guarded is None or guarded.checkout.root != str(self.path):
            raise self._worktree_lost()
        if guarded.board.problems:
            raise broken_contracts(guarded.board.problems)
        holding = guarded.board.holding(self.task)
        if not holding or not holding.holds or holding.owner != self.owner:
            raise self._task_lost(holding)
        if guarded.checkout.name != holding.worktree:
            raise self._worktree_lost()
        guarded.conversations.beat(self.owner)
        return guarded

    def _resolve(self, name: StrPath) -> Path:
        file = Path(resolved(self.path / name))
        guarded = GuardedCheckouts().around(str(file.parent))
        if guarded is None or guarded.checkout.root != str(self.path):
            text = f"{os.fspath(name)} leads to {file}, outside the workspace {self.path}."
            raise refused(WriteReason("wrong_worktree", text))
        return file

    def _task_lost(self, holding: Holding | None) -> Refused:
        holder = holding.owner if holding and holding.holds else ""
        how = holding.how_lost if holding and holding.former_owner == self.owner else ""
        now = f"belongs to {holder}" if holder else "is held by nobody"
        since = f" It was {how}." if how else ""
        text = f"task {self.task} {now}, so {self.owner} cannot use its workspace.{since}"
        return refused(WriteReason("owned_by_other", text))

    def _worktree_lost(self) -> Refused:
        again = Hint("To find it or make it again", taskfence("start", self.task))
        text = f"{self.path} is no longer task {self.task}'s worktree."
        return refused(WriteReason("wrong_worktree", text), again)
