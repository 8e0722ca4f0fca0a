"""Running the installed hooks against a scratch repository, so that the real one is untouched."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from taskfence.clients import CLIENTS, Client
from taskfence.core import layout
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.git.hook_files import LAUNCHER
from taskfence.git.scratch_repository import ScratchRepository
from taskfence.install.scratch_home import scratch_environment
from taskfence.store import hook_scripts, installation
from taskfence.store.installation import GLOBAL_LAUNCHER

_THEIRS = "theirs.txt"
_TIMEOUT_SECONDS = 20
_CONTRACTS = {
    layout.PROJECT_FILE: 'format = 1\nintegrator = "lead"\n',
    layout.task_file("theirs"): (
        f'owner = "them"\nexclusive_paths = "{_THEIRS}"\n'
        'acceptance = "true"\nstop_conditions = "never"\n'
    ),
}


class _Stage:
    """Each probe returns what went wrong, or nothing if the hook refused."""

    _refusal_code: str

    def __init__(self, home: Path) -> None:
        self._root = home / "repository"
        self._env = scratch_environment(str(home))
        self._repository = ScratchRepository(self._root, self._env)

    @classmethod
    @contextmanager
    def in_a_scratch_home(cls) -> Iterator[Self]:
        with TemporaryDirectory(prefix="taskfence-doctor-") as home:
            yield cls(Path(home).resolve())

    def _probe_writes(self, client: Client, command: str, cwd: Path) -> str:
        by_shell = client.shell_tools[0], {"command": f"rm {_THEIRS}"}
        for tool, arguments in (client.sample_write(_THEIRS), by_shell):
            payload = client.sample_payload("doctor", str(self._root), tool, arguments)
            done = self._run(["sh", "-c", command], cwd, json.dumps(payload))
            is_denied = '"deny"' in done.stdout and self._refusal_code in done.stdout
            if done.returncode or not is_denied:
                return _failure(done)
        return ""

    def _run(
        self, argv: Sequence[str], cwd: Path, stdin: str = "", env: Mapping[str, str] | None = None
    ) -> subprocess.CompletedProcess[str]:
        try:
            return subprocess.run(
                argv,
                cwd=cwd,
                env={**self._env, **(env or {})},
                input=stdin,
                capture_output=True,
                errors="replace",
                timeout=_TIMEOUT_SECONDS,
            )
        except (OSError, subprocess.TimeoutExpired) as error:
            return subprocess.CompletedProcess(argv, 1, "", str(error))


class Rehearsal(_Stage):
    """Somebody else's file is both committed on a branch and staged."""

    _refusal_code = "owned_by_other"

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._env[OWNER_VARIABLE] = "doctor"
        self._repository.commit(_CONTRACTS)
        self._repository.start_branch("probe")
        self._tip = self._repository.commit({_THEIRS: "committed"})
        self._repository.stage({_THEIRS: "staged"})

    def probe_git_hook(self, shim: Path, hook: str) -> str:
        # Through a link the shim finds none of the user's own hooks, which might change things.
        link = self._root / ".git" / shim.parent.name / hook
        link.parent.mkdir(exist_ok=True)
        link.symlink_to(shim)
        linked_launcher = self._root / ".git" / LAUNCHER
        linked_launcher.unlink(missing_ok=True)
        linked_launcher.symlink_to(shim.parent.parent / LAUNCHER)
        pushed = f"refs/heads/probe {self._tip} refs/heads/probe {'0' * len(self._tip)}\n"
        done = self._run([str(link)], self._root, pushed, {"GIT_INDEX_FILE": ".git/index"})
        return "" if done.returncode and self._refusal_code in done.stderr else _failure(done)

    def probe_client(self, client: Client, root: str) -> str:
        """The command runs in the real checkout, so it must find the real launcher."""
        return self._probe_writes(client, hook_scripts.client_command(client), Path(root))


class GlobalRehearsal(_Stage):
    """No contract counts here, so the foreign file is another conversation's uncommitted one."""

    _refusal_code = "held_by_other"

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        (link := home / GLOBAL_LAUNCHER).parent.mkdir(parents=True)
        link.symlink_to(installation.global_launcher())
        self._repository.commit({_THEIRS: "committed"})
        client = CLIENTS["claude"]
        argv = ["sh", "-c", hook_scripts.client_command(client, is_global=True)]
        call = client.sample_payload("them", str(self._root), *client.sample_write(_THEIRS))
        self._run(argv, self._root, json.dumps(call))
        (self._root / _THEIRS).write_text("uncommitted")
        self._run(argv, self._root, json.dumps(call | {"hook_event_name": "PostToolUse"}))

    def probe_client(self, client: Client) -> str:
        command = hook_scripts.client_command(client, is_global=True)
        return self._probe_writes(client, command, self._root)


def _failure(done: subprocess.CompletedProcess[str]) -> str:
    if said := (done.stderr or done.stdout).strip():
        return f"failed with exit code {done.returncode}: {said}"
    return "let a write to somebody else's file through."
