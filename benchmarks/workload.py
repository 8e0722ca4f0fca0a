"""A repository of 10,000 files with a given number of claims, and the commands to time in it."""

import json
import subprocess
import time
from pathlib import Path

from taskfence.git.checkout import require_checkout
from taskfence.store.ledger.transactions import transact
from taskfence.store.sources import LEDGER_REF
from taskfence.tasks import record_changes

FILES = 10_000
OWNER, OWN_FILE, FOREIGN_FILE = "owner0", "src/m0/f0.py", "src/m1/f1.py"
CONTRACT = """\
owner = "owner{n}"
exclusive_paths = ["src/m{n}", "tests/m{n}/**/*.py"]
acceptance = ["true"]
stop_conditions = ["stuck"]
"""


class Workload:
    def __init__(self, folder, claims):
        self.root, self.claims = Path(folder, f"claims-{claims}"), claims
        self.write({f"src/m{n % 1000}/f{n}.py": f"VALUE = {n}\n" for n in range(FILES)})
        self.run("git init -q -b main && taskfence init --integrator lead --agent claude")
        self.write({f".taskfence/tasks/t{n}.toml": CONTRACT.format(n=n) for n in range(claims)})
        time.sleep(1)  # Git rereads files that are as new as its index.
        self.run("git add -A && git -c core.hooksPath=/dev/null commit -qm start && git gc -q")
        transact(require_checkout(str(self.root)), self._claim_all)
        settings = json.loads((self.root / ".claude/settings.json").read_text())
        self.hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]
        self.run(f"taskfence grant bench {OWNER}")
        self.run(f"echo >> {OWN_FILE} && git add {OWN_FILE}")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, line, **options):
        done = subprocess.run(line, shell=True, cwd=self.root, capture_output=True, **options)
        if done.returncode:
            raise SystemExit(f"{line}: {done.stderr.decode()}")
        return done.stdout.decode().strip()

    def payload(self, tool, event="PreToolUse", **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": "call"}
        where = {"session_id": "bench", "cwd": str(self.root), "hook_event_name": event}
        return json.dumps(where | call).encode()

    def add_ledger_events(self, count):
        """History only: one fast-import is far quicker than that many commands."""
        message = 'claim t0\n\n{"at": 0.0, "action": "claim", "actor": "owner0", "task": "t0"}\n'
        commit = f"commit {LEDGER_REF}\ncommitter b <b@example.org> 0 +0000\n"
        commit += f"data {len(message)}\n{message}"
        stream = f"{commit}from {LEDGER_REF}^0\n" + commit * (count - 1)
        self.run("git fast-import --quiet", input=stream.encode())

    @staticmethod
    def _claim_all(draft):
        for task in draft.state.tasks.values():
            record_changes.set_owner(draft, task, task.owner)
        draft.record("claim", "bench")
