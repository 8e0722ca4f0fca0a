"""A scratch project, and two ways to act in it: on a simulated clock, or in real processes."""

import contextlib
import heapq
import io
import itertools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from taskfence.cli.main import cli
from taskfence.commands.brief import brief_for_conversation
from taskfence.guards.agent import hook as tool_hook
from taskfence.install.scratch_home import scratch_environment

GIT_CONFIG = """\
[user]
    name = Pat
    email = pat@example.org
[gc]
    auto = 0
[maintenance]
    auto = false
"""


class Project:
    """A repository with these files, in which `taskfence init` has run."""

    def __init__(self, home, files, settings=""):
        self.home, self.root = home, home / "project"
        self.env = scratch_environment(str(home))
        self.env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{self.env['PATH']}"
        (home / ".gitconfig").write_text(GIT_CONFIG)
        self.root.mkdir()
        self.require("git init -q -b main && taskfence init --agent claude")
        contract = self.root / ".taskfence/project.toml"
        contract.write_text(settings + contract.read_text())
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)
        self.require("git add -A && git -c core.hooksPath=/dev/null commit -qm Start")

    def shell(self, line, cwd=None, env=None, stdin=""):
        """The exit code, and all that was printed."""
        done = subprocess.run(
            line,
            shell=True,
            cwd=cwd or self.root,
            env=self.env | (env or {}),
            input=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        return done.returncode, done.stdout

    def require(self, line, cwd=None):
        code, text = self.shell(line, cwd)
        if code:
            raise RuntimeError(f"{line}: {text}")
        return text


@contextlib.contextmanager
def scratch_project(files, settings=""):
    with tempfile.TemporaryDirectory(prefix="taskfence-bench-") as folder:
        yield Project(Path(folder).resolve(), files, settings)


class RealTime:
    """Each hook and command is a process of its own, and the players run side by side."""

    def __init__(self, project, speed):
        self._project, self._speed, self._began = project, speed, time.monotonic()
        self.seconds_held_up = 0  # A hook's wait for another's write cannot be told from its work.
        self._hooks = json.loads((project.root / ".claude/settings.json").read_text())["hooks"]

    @property
    def now(self):
        return (time.monotonic() - self._began) * self._speed

    def sleep(self, seconds):
        time.sleep(seconds / self._speed)

    def hook(self, payload, env):
        tool = payload.get("tool_name")
        command = next(
            group["hooks"][0]["command"]
            for group in self._hooks[payload["hook_event_name"]]
            if not tool or re.fullmatch(group["matcher"], tool)
        )
        code, text = self._project.shell(command, payload["cwd"], env, json.dumps(payload))
        if code:
            raise RuntimeError(f"the hook exited with {code}: {text}")
        return json.loads(text or "{}")

    def taskfence(self, words, cwd, env):
        return self._project.shell(shlex.join(["taskfence", *words]), cwd, env)

    def let_files_age(self):
        """A process takes longer to start than one step of the clock that stamps files."""

    def play(self, players):
        with ThreadPoolExecutor(len(players)) as pool:
            for running in [pool.submit(player) for player in players]:
                running.result()


class SimulatedTime:
    """Hooks and commands run in this process, one player at a time, and sleeping costs nothing."""

    # Seconds between two looks of `taskfence wait`, and of a hook. Each really takes more looks.
    POLL, HOOK_POLL = 2, 0.25

    def __init__(self, project):
        self.now = self.seconds_held_up = 0.0
        self._project, self._epoch = project, time.time()
        self._sleepers, self._order = [], itertools.count()

    def sleep(self, seconds):
        turn = self._book(seconds)
        self._wake_next()
        turn.wait()

    def hook(self, payload, env):
        self._stand(payload["cwd"], self._project.env | env)
        data = json.dumps(payload).encode()
        return tool_hook.answer("claude", lambda: data, brief_for_conversation).reply

    def taskfence(self, words, cwd, env):
        output = io.TextIOWrapper(printed := io.BytesIO(), "utf-8", write_through=True)
        self._stand(cwd, self._project.env | env, output)
        try:
            cli.main(list(words), prog_name="taskfence")
        except SystemExit as end:
            return end.code, printed.getvalue().decode()

    def let_files_age(self):
        """Files are stamped by a coarse clock, whose step a real hook outlasts."""
        probe, moment = self._project.home / "clock", time.time_ns()
        probe.touch()
        while probe.stat().st_ctime_ns <= moment:
            time.sleep(0.0005)
            probe.touch()

    def play(self, players):
        def in_turn(player, turn):
            turn.wait()
            try:
                player()
            finally:
                self._wake_next()

        def clock(sleep):
            return SimpleNamespace(time=self._time, monotonic=self._time, sleep=sleep)

        with (
            mock.patch("time.time", self._time),
            mock.patch("taskfence.commands.wait.time", clock(lambda _: self._pause(self.POLL))),
            mock.patch("taskfence.guards.agent.tool_writes.time", clock(self._hold_up)),
            # Nobody else may write while an undo or a restore is watched, so it would wait in vain.
            mock.patch("taskfence.tasks.undoing.time", clock(lambda _: None)),
            mock.patch("taskfence.commands.put_back.time", clock(lambda _: None)),
            mock.patch.dict(os.environ),
            contextlib.chdir(self._project.root),
            contextlib.redirect_stdout(sys.stdout),
            contextlib.redirect_stderr(sys.stderr),
            ThreadPoolExecutor(len(players)) as pool,
        ):
            waiting = [pool.submit(in_turn, player, self._book(0)) for player in players]
            self._wake_next()
            for running in waiting:
                running.result()

    def _time(self):
        self._epoch += 1e-6  # No two moments are equal.
        return self._epoch + self.now

    def _hold_up(self, _seconds):
        self.seconds_held_up += self.HOOK_POLL
        self._pause(self.HOOK_POLL)

    def _pause(self, seconds):
        place = os.getcwd(), dict(os.environ), sys.stdout
        self.sleep(seconds)
        self._stand(*place)

    def _stand(self, cwd, env, output=None):
        """The folder, the environment and the output are the whole process's."""
        self.let_files_age()
        os.chdir(cwd)
        for name in os.environ.keys() - env.keys():
            del os.environ[name]
        os.environ.update(env)
        if output:
            sys.stdout = sys.stderr = output

    def _book(self, seconds):
        turn = threading.Event()
        heapq.heappush(self._sleepers, (self.now + seconds, next(self._order), turn))
        return turn

    def _wake_next(self):
        if self._sleepers:
            self.now, _, turn = heapq.heappop(self._sleepers)
            turn.set()


def told(reply):
    """What the model reads in a hook's reply, and whether that is a denial."""
    inner = reply.get("hookSpecificOutput", {})
    denial = inner.get("permissionDecisionReason")
    return denial or inner.get("additionalContext", ""), bool(denial)
