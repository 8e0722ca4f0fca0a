"""Scratch repositories, and the ways in which people and agents reach taskfence in them."""

import contextlib
import itertools
import json
import os
import sqlite3
import subprocess
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import forking
import tomli_w
from click.testing import CliRunner

from taskfence.git.checkout import require_checkout
from taskfence.store.contracts.reader import ContractReader, files_in_tree

CASES = Path(__file__).parent / "cases"
SWEEP = bool(os.environ.get("TASKFENCE_SWEEP"))

FILES = {
    ".gitignore": "build/\n*.log\n__pycache__/\n",
    "README.md": "# Shop\n",
    "CHANGELOG.md": "# Changelog\n\n## Unreleased\n\n## 0.1.0\n- First release\n",
    "docs/guide.md": "# Guide\n",
    "src/api/routes.py": "ROUTES = []\n",
    "src/ui/app.js": "export {};\n",
}


def cases(name):
    return [json.loads(line) for line in (CASES / name).read_text().splitlines()]


def one_in(step, items):
    """A sample of a wide sweep. TASKFENCE_SWEEP=1 takes all of it."""
    return items if SWEEP else items[::step]


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    def expect(self, code):
        assert code is None or self.code == code, f"exit {self.code}, not {code}:\n{self.text}"
        assert "Traceback" not in self.err, self.err
        return self


def taskfence(*args, cwd, env=None, stdin=None):
    """The command line, in this process: a new one would spend its time on imports."""
    from taskfence.cli.main import cli

    with contextlib.chdir(cwd), mock.patch.dict(os.environ, env or {}):
        done = CliRunner().invoke(cli, [str(arg) for arg in args], stdin, catch_exceptions=False)
    return Result(done.exit_code, done.stdout, done.stderr)


class Repo:
    """A checkout. `by` names who acts, and `code` the exit code expected (None for any)."""

    def __init__(self, path):
        self.path = Path(path)

    @classmethod
    def create(cls, path, *init_flags, files=FILES):
        repo = cls(path)
        repo.path.mkdir(parents=True)
        repo.git("init", "-q", *init_flags)
        if files:
            repo.commit(files)
        return repo

    def make_project(self, settings=None, **tasks):
        """Install taskfence, and commit these contracts. Task `x` owns src/x unless it says."""
        self.tf("init", "--integrator", "lead", "--shared", "CHANGELOG.md")
        self.git("add", ".gitignore")
        self.set_contracts(settings or {}, **tasks)
        return self

    def set_contracts(self, settings=None, **tasks):
        files = {f".taskfence/tasks/{name}.toml": task_toml(name, **tasks[name]) for name in tasks}
        if settings is not None:
            project = {"format": 1, "integrator": "lead", "shared": ["CHANGELOG.md"]}
            files[".taskfence/project.toml"] = tomli_w.dumps(project | settings)
        self.commit(files, hooks=False)
        self.parse_contracts()

    def parse_contracts(self):
        """Here, where pydantic is loaded already. It would cost the first hook five times more."""
        checkout = require_checkout(str(self.path))
        if os.path.exists(checkout.local("")):
            ContractReader(checkout).parse(files_in_tree(checkout, "HEAD:.taskfence"))

    def run(self, *argv, by=None, code=0, env=None, cwd="", stdin=""):
        argv, env = [str(word) for word in argv], os.environ | _acting(by, env)
        # A hook takes its parent for the client, and PYTHONPATH names another installation.
        if argv[0] == "taskfence" and argv[1:2] != ["hook"] and "PYTHONPATH" not in env:
            done = forking.run(argv[1:], self.path / cwd, env, stdin)
        else:
            done = subprocess.run(
                argv,
                cwd=self.path / cwd,
                env=env,
                input=stdin,
                capture_output=True,
                text=True,
                errors="surrogateescape",
                timeout=120,
            )
        return Result(done.returncode, done.stdout, done.stderr).expect(code)

    def git(self, *args, **options):
        return self.run("git", *args, **options)

    def sh(self, command, **options):
        return self.run("bash", "-c", command, **options)

    def tf(self, *args, by=None, code=0, env=None, cwd="", stdin=None):
        return taskfence(*args, cwd=self.path / cwd, env=_acting(by, env), stdin=stdin).expect(code)

    def json(self, *args, **options):
        return self.tf(*args, "--json", **options).json

    def write(self, files):
        """`None` deletes the file."""
        for name, content in files.items():
            path = self.path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if content is None:
                path.unlink()
            else:
                path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.path / name).read_text()

    def commit(self, files, *flags, hooks=True, **options):
        self.write(files)
        self.git("--literal-pathspecs", "add", "--", *files)
        unguarded = [] if hooks else ["-c", "core.hooksPath=/dev/null"]
        return self.git(*unguarded, "commit", "-qm", "Work", *flags, **options)

    def rev(self, name="HEAD"):
        return self.git("rev-parse", name).out.strip()

    def rows(self, table, where="1"):
        """How many the record has."""
        with contextlib.closing(sqlite3.connect(self.path / ".git/taskfence/record.db")) as record:
            return record.execute(f"SELECT count(*) FROM {table} WHERE {where}").fetchone()[0]

    def task(self, name):
        return next(task for task in self.json("status", "--all")["tasks"] if task["id"] == name)

    def start(self, task, by):
        return Repo(self.json("start", task, by=by)["path"])


def task_toml(name, **keys):
    usual = {
        "exclusive_paths": [f"src/{name}"],
        "acceptance": ["true"],
        "stop_conditions": ["stuck"],
    }
    return tomli_w.dumps(usual | keys)


def claim_flags(*paths):
    return [*(f"--path={path}" for path in paths), "--accept=true", "--stop=stuck"]


def _acting(by, env):
    return ({"TASKFENCE_OWNER": by} if by else {}) | (env or {})


class Agent:
    """A conversation, whose tool calls go through the hook as its client would send them."""

    _ids = itertools.count()

    def __init__(self, repo, session, client="claude", owner=None, subagent=None):
        self.repo, self.session, self.client, self.subagent = repo, session, client, subagent
        self.cwd = repo.path
        self.env = _acting(owner, None)

    @property
    def shell_env(self):
        marks = {
            "claude": {"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": self.session},
            "codex": {
                "CODEX_SESSION_ID": self.session,
                "CODEX_THREAD_ID": self.subagent or self.session,
            },
            "gemini": {
                "GEMINI_CLI": "1",
                "GIT_CONFIG_COUNT": "1",
                "GIT_CONFIG_KEY_0": "core.hooksPath",
                "GIT_CONFIG_VALUE_0": "",
            },
        }
        return self.env | marks[self.client]

    def send(self, event, **fields):
        """What the hook tells the model: nothing when it allows."""
        payload = {"session_id": self.session, "cwd": str(self.cwd), "hook_event_name": event}
        if self.subagent:
            payload["agent_id"] = self.subagent
        stdin = json.dumps(payload | fields)
        out = self.repo.run(*self.hook_command(), self.client, stdin=stdin, env=self.env).out
        if not out:
            return ""
        answer = json.loads(out)
        inner = answer.get("hookSpecificOutput", {})
        return (
            answer.get("reason")
            or inner.get("permissionDecisionReason")
            or inner["additionalContext"]
        )

    def hook_command(self):
        launcher = self.repo.path / ".git/taskfence-launcher"
        return [launcher] if launcher.exists() else ["taskfence", "hook"]

    def write_denial(self, path):
        """The denial of a file tool's write, or nothing."""
        if self.client == "codex":
            patch = f"*** Begin Patch\n*** Add File: {path}\n+x\n*** End Patch\n"
            return self._tool(0, "apply_patch", {"command": patch}, "write")
        tool = "write_file" if self.client == "gemini" else "Write"
        return self._tool(0, tool, {"file_path": str(self.cwd / path), "content": "x"}, "write")

    def before(self, command, call_id=None):
        return self._shell(0, command, call_id)

    def after(self, command, call_id=None):
        return self._shell(1, command, call_id)

    def sh(self, command, code=0):
        """Run a command that must be allowed. Returns its result and the feedback after it."""
        call_id = f"call-{next(self._ids)}"
        assert self.before(command, call_id) == ""
        result = Repo(self.cwd).sh(command, env=self.shell_env, code=code)
        return result, self.after(command, call_id)

    def _shell(self, moment, command, call_id):
        tool = "run_shell_command" if self.client == "gemini" else "Bash"
        return self._tool(moment, tool, {"command": command}, call_id or command)

    def _tool(self, moment, tool, arguments, call_id):
        if self.client == "gemini":
            return self.send(
                ("BeforeTool", "AfterTool")[moment], tool_name=tool, tool_input=arguments
            )
        event = ("PreToolUse", "PostToolUse")[moment]
        return self.send(event, tool_name=tool, tool_input=arguments, tool_use_id=call_id)
