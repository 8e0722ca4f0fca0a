"""A repository of 10,000 files with some claims, and conversations that have uncommitted work."""

import json
import os
import re
import resource
import subprocess
import sys
import time
from pathlib import Path

from taskfence.git.checkout import require_checkout
from taskfence.install.scratch_home import scratch_environment
from taskfence.store.sources import LEDGER_REF
from taskfence.store.transactions import transact
from taskfence.tasks import record_changes

FILES = 10_000
FILES_EACH = 5  # Uncommitted, for each conversation.
OWNER, OWN_FILE, FOREIGN_FILE = "owner0", "src/m0/f0.py", "src/m1/f1.py"
CONTRACT = """\
owner = "owner{n}"
exclusive_paths = ["src/m{n}", "tests/m{n}/**/*.py"]
acceptance = ["true"]
stop_conditions = ["stuck"]
"""
GIT_CONFIG = "[user]\nname = Bench\nemail = bench@example.org\n[gc]\nauto = 0\n"
# A child's peak starts from its parent's size, so the parent is a small process.
METER = (
    "import os, sys; pid = os.posix_spawnp('sh', ['sh', '-c', sys.argv[1]], os.environ);"
    "print(os.wait4(pid, 0)[2].ru_maxrss, file=sys.stderr)"
)


def move_in(home):
    """From here on this process has a scratch home, and finds its own environment's commands."""
    env = scratch_environment(home)
    env["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{env['PATH']}"
    os.environ.clear()
    os.environ.update(env)
    Path(home, ".gitconfig").write_text(GIT_CONFIG)


def processor_time():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


class Workload:
    clock = staticmethod(time.perf_counter)

    def __init__(self, folder, claims, conversations, files=FILES):
        self.root, self.claims = Path(folder, f"shop-{claims}-{conversations}"), claims
        self.write({f"src/m{n % 1000}/f{n}.py": f"VALUE = {n}\n" for n in range(files)})
        self.run("git init -q -b main && taskfence init --integrator lead --agent claude")
        self.write({f".taskfence/tasks/t{n}.toml": CONTRACT.format(n=n) for n in range(claims)})
        time.sleep(1)  # Git rereads files that are as new as its index.
        self.run("git add -A && git -c core.hooksPath=/dev/null commit -qm start && git gc -q")
        transact(require_checkout(str(self.root)), self._claim_all)
        self.settings = json.loads((self.root / ".claude/settings.json").read_text())["hooks"]
        for n in range(conversations):
            self.run(f"taskfence grant session{n} owner{n}")
            for k in range(FILES_EACH):
                self.edit(f"src/m{n}/f{n + 1000 * k}.py", f"session{n}")
        self.run(f"git add {OWN_FILE}")

    def write(self, files):
        for name, text in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_text(text)

    def run(self, line, **options):
        done = subprocess.run(line, shell=True, cwd=self.root, capture_output=True, **options)
        if done.returncode:
            raise SystemExit(f"{line}: {done.stderr.decode()}")
        return done.stdout.decode().strip()

    def timed(self, argv, stdin=b"", env=None, says=b"", warns=b""):
        """Milliseconds. A wrong answer stops the run: a guard that fails is quick, too."""
        started = self.clock()
        done = subprocess.run(argv, cwd=self.root, input=stdin, env=env, capture_output=True)
        elapsed = (self.clock() - started) * 1000
        streams = ((says, done.stdout), (warns, done.stderr))
        if done.returncode or any(want not in got if want else got for want, got in streams):
            raise SystemExit(f"{argv} answered {done}")
        return elapsed

    def baseline(self):
        return self.timed([sys.executable, "-c", "pass"])

    def hooks_for(self, event, tool):
        groups = self.settings.get(event, ())
        matching = (group for group in groups if re.fullmatch(group.get("matcher", ""), tool))
        return [hook["command"] for group in matching for hook in group["hooks"]]

    def payload(self, event, tool, arguments, session="session0"):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": "toolu_01"}
        where = {"session_id": session, "cwd": str(self.root), "hook_event_name": event}
        return json.dumps(where | call, separators=(",", ":")).encode() + b"\n"

    def hook(self, event, tool, arguments, session="session0", says=b""):
        """Every hook that Claude Code would run for this event, as it would run them."""
        env = os.environ | {"CLAUDE_PROJECT_DIR": str(self.root), "CLAUDE_CODE_SESSION_ID": session}
        stdin = self.payload(event, tool, arguments, session)
        commands = self.hooks_for(event, tool)
        return sum(self.timed(["sh", "-c", command], stdin, env, says) for command in commands)

    def peak_megabytes(self, event, command):
        """Of a shell call's hook, or of a git that it runs."""
        argv = [sys.executable, "-S", "-c", METER, *self.hooks_for(event, "Bash")]
        payload = self.payload(event, "Bash", {"command": command})
        done = subprocess.run(argv, cwd=self.root, input=payload, capture_output=True)
        return int(done.stderr) / (1 << 20 if sys.platform == "darwin" else 1 << 10)

    def call(self, tool, arguments, meanwhile, session="session0"):
        """The hooks before and after a call."""
        before = self.hook("PreToolUse", tool, arguments, session)
        meanwhile()
        return before, self.hook("PostToolUse", tool, arguments, session)

    def edit(self, name=OWN_FILE, session="session0"):
        arguments = {"file_path": str(self.root / name), "old_string": "a", "new_string": "b"}
        return self.call("Edit", arguments, lambda: self.change(name), session)

    def change(self, name=OWN_FILE):
        self.write({name: f"VALUE = {time.time_ns()}\n" * 200})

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
            record_changes.apply(draft, task, "claim")
        draft.record("claim", "bench")
