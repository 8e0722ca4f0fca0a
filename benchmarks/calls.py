"""The calls that need more than a `Workload` has. Each gives its hooks' time before and after."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

LINES = 2_000
LONG_FILE, OWN_MODULE = "docs/long.py", "src/m0/f1000.py"


def replace(workload, name, old, new, session="session0", says=b""):
    """An edit that does what it says, as a real client's does."""
    file = workload.root / name
    arguments = {"file_path": str(file), "old_string": old, "new_string": new}
    before = workload.hook("PreToolUse", "Edit", arguments, session)
    file.write_text(file.read_text().replace(old, new))
    return before, workload.hook("PostToolUse", "Edit", arguments, session, says)


def rewrite_line(workload, name, number, session="session0", says=b""):
    old = (workload.root / name).read_text().splitlines()[number]
    return replace(workload, name, f"{old}\n", f"NEW = {time.time_ns()}\n", session, says)


def prepare(workload):
    """A long file that nobody owns, and in which two conversations have work."""
    workload.write({LONG_FILE: "".join(f"LINE_{n} = {n}\n" for n in range(LINES))})
    commit = f"git -c core.hooksPath=/dev/null commit -qm long {LONG_FILE}"
    workload.run(f"git add {LONG_FILE} && {commit}")
    rewrite_line(workload, LONG_FILE, 10, "session1")
    rewrite_line(workload, LONG_FILE, LINES - 10, says=b"owner1")
    workload.hook("PreToolUse", "Bash", {"command": "ls"}, "session1", says=b"owner0")
    own = "".join(f"VALUE_{n} = {n}\n" for n in range(200))
    arguments = {"file_path": str(workload.root / OWN_MODULE), "content": own}
    workload.call("Write", arguments, lambda: workload.write({OWN_MODULE: own}))


def read_after_an_edit(workload):
    """It is in no lull, and also has the edit to look after."""
    rewrite_line(workload, OWN_MODULE, 10)
    return workload.call("Bash", {"command": "git status && ls src"}, lambda: None)


def own_edit(workload):
    rewrite_line(workload, OWN_MODULE, 10)
    return _second_edit(workload, OWN_MODULE, 100)


def shared_edit(workload):
    rewrite_line(workload, LONG_FILE, 10, "session1")
    return _second_edit(workload, LONG_FILE, LINES - 10)


def _second_edit(workload, name, number):
    """An edit may leave work to the next hook. This one pays for the first's, and no other row."""
    times = rewrite_line(workload, name, number)
    workload.call("Bash", {"command": "ls"}, lambda: None)
    return times


class Elsewhere:
    """A folder in no repository, of a user who has run `init --global`."""

    def __init__(self, folder):
        self._folder = Path(folder, "user/notes")
        self._folder.mkdir(parents=True)
        home = self._folder.parent
        self._env = os.environ | {"HOME": str(home), "CLAUDE_PROJECT_DIR": str(self._folder)}
        self._run("taskfence init --global --agent claude")
        self._hooks = json.loads((home / ".claude/settings.json").read_text())["hooks"]

    def call(self, workload):
        return [self._hook(workload, event) for event in ("PreToolUse", "PostToolUse")]

    def _hook(self, workload, event):
        call = {"tool_name": "Bash", "tool_input": {"command": "make"}, "tool_use_id": "toolu_01"}
        where = {"session_id": "session0", "cwd": str(self._folder), "hook_event_name": event}
        [[hook]] = (g["hooks"] for g in self._hooks[event] if re.fullmatch(g["matcher"], "Bash"))
        started = workload.clock()
        if said := self._run(hook["command"], json.dumps(where | call).encode()):
            raise SystemExit(f"a hook outside every repository answered {said}")
        return (workload.clock() - started) * 1000

    def _run(self, line, stdin=b""):
        options = {"cwd": self._folder, "env": self._env, "input": stdin, "capture_output": True}
        done = subprocess.run(["sh", "-c", line], check=True, **options)
        return done.stdout + done.stderr
