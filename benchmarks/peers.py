"""Other guards' hooks, given the same file edit in the same repository."""

import subprocess
import sys
from importlib.metadata import version
from statistics import median

from workload import FOREIGN_FILE, OWN_FILE

PACKAGES = ("ralonlock", "agent-file-claim")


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
    guards = {
        f"ralonlock {version('ralonlock')}": peer(ralon, OWN_FILE),
        f"agent-file-claim {version('agent-file-claim')}": peer(claim, OWN_FILE),
        "taskfence, before the edit": lambda: workload.edit()[0],
        "taskfence, before and after": lambda: sum(workload.edit()),
    }
    measures = [workload.baseline, *guards.values()]
    samples = [[measure() for measure in measures] for _round in range(rounds)]
    unit, *times = map(median, zip(*samples, strict=True))
    (workload.root / "agent.lock").unlink()
    rows = ([title, f"{each / unit:.2f}"] for title, each in zip(guards, times, strict=True))
    return ["An allowed file edit", "Times that"], rows
