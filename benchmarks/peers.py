"""Other guards' hooks, given the same file edit in the same repository."""

import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from statistics import median

import calls
from workload import FOREIGN_FILE, OWN_FILE

PACKAGES = ("ralonlock", "agent-file-claim", "readset")


class Readset:
    """It denies an edit of what has changed since the agent read it, and has a hook after each."""

    def __init__(self, workload):
        self._workload, self._line = workload, "FIRST = 0\n"
        self._file = workload.root / "docs/for_readset.py"
        (workload.root / ".readset").mkdir()
        self._file.write_text(self._line)
        self._hook("PostToolUse", "Read")
        self._file.write_text("changed by another\n")
        self._hook("PreToolUse", "Write", says=b"deny", content="")
        self._file.write_text("".join(f"VALUE_{n} = {n}\n" for n in range(199)) + self._line)
        self._hook("PostToolUse", "Read")

    def edit(self):
        old, self._line = self._line, f"NEW = {time.time_ns()}\n"
        before = self._hook("PreToolUse", "Edit", old_string=old, new_string=self._line)
        self._file.write_text(self._file.read_text().replace(old, self._line))
        return before, self._hook("PostToolUse", "Edit", old_string=old, new_string=self._line)

    def remove(self):
        self._file.unlink()
        shutil.rmtree(self._workload.root / ".readset")

    def _hook(self, event, tool, says=b"", **arguments):
        payload = self._workload.payload(event, tool, {"file_path": str(self._file), **arguments})
        return self._workload.timed(["sh", "-c", "exec readset hook"], payload, says=says)


def compare(workload, rounds):
    """A table's titles and rows."""
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", *PACKAGES], check=True)
    others = "".join(f"  - src/m{n}/**\n" for n in range(1, workload.claims))
    workload.write({"agent.lock": f"version: 1\nprotect:\n{others}"})

    def peer(command, name, session="session0", denies=False):
        edit = {"file_path": str(workload.root / name), "old_string": "a", "new_string": "b"}
        payload = workload.payload("PreToolUse", "Edit", edit, session)
        done = subprocess.run(
            ["sh", "-c", command], cwd=workload.root, input=payload, capture_output=True
        )
        if (done.returncode == 2 or b"deny" in done.stdout) != denies:
            raise SystemExit(f"{command} answered {done}")
        return lambda: workload.timed(["sh", "-c", command], payload)

    ralon, claim = "exec ralon hook check", "exec agent-file-claim hook"
    peer(claim, FOREIGN_FILE, "session1")
    for command in (ralon, claim):  # Each must be on guard, or its speed would mean nothing.
        peer(command, FOREIGN_FILE, denies=True)
    readset = Readset(workload)
    guards = {
        f"ralonlock {version('ralonlock')}": peer(ralon, OWN_FILE),
        f"agent-file-claim {version('agent-file-claim')}": peer(claim, OWN_FILE),
        f"readset {version('readset')}, before the edit": lambda: readset.edit()[0],
        f"readset {version('readset')}, before and after": lambda: sum(readset.edit()),
        "taskfence, before the edit": lambda: calls.own_edit(workload)[0],
        "taskfence, before and after": lambda: sum(calls.own_edit(workload)),
    }

    def ratio(measure):
        unit = workload.baseline()
        return measure() / unit

    samples = [list(map(ratio, guards.values())) for _round in range(rounds)]
    ratios = map(median, zip(*samples, strict=True))
    (workload.root / "agent.lock").unlink()
    readset.remove()
    rows = ([title, f"{each:.2f}"] for title, each in zip(guards, ratios, strict=True))
    return ["An allowed file edit", "Times that"], rows
