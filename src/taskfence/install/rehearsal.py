"""Running the installed hooks against a scratch repository, so that the real one is untouched."""

import json
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from taskfence.clients import Client
from taskfence.core import layout
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.git.hook_files import LAUNCHER
from taskfence.git.scratch_repository import ScratchRepository
from taskfence.install.scratch_home import scratch_environment
from taskfence.store import hook_scripts

_THEIRS = "theirs.txt"
_REFUSAL_CODE = "owned_by_other"
_TIMEOUT_SECONDS = 20
_CONTRACTS = {
    layout.PROJECT_FILE: 'format = 1\nintegrator = "lead"\n',
    layout.task_file("theirs"): (
        f'owner = "them"\nexclusive_paths = "{_THEIRS}"\n'
        'acceptance = "true"\nstop_conditions = "never"\n'
    ),
}


@contextmanager
def rehearsal() -> Iterator["Rehearsal"]:
    with TemporaryDirectory(prefix="taskfence-doctor-") as home:
        yield Rehearsal(Path(home).resolve())


class Rehearsal:
    """Somebody else's file is both committed on a branch and staged. Each probe returns what went
    wrong, or nothing if the hook refused."""

    def __init__(self, home: Path) -> None:
        self._root = home / "repository"
        self._env = scratch_environment(str(home)) | {OWNER_VARIABLE: "doctor"}
        repository = ScratchRepository(self._root, self._env)
        repository.commit(_CONTRACTS)
        repository.start_branch("probe")
        self._tip = repository.commit({_THEIRS: "committed"})
        repository.stage({_THEIRS: "staged"})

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
        return "" if done.returncode and _REFUSAL_CODE in done.stderr else _failure(done)

    def probe_client(self, client: Client, root: str) -> str:
        """The command runs in the real checkout, so it must find the real launcher."""
        argv = ["sh", "-c", hook_scripts.client_command(client)]
        by_shell = client.shell_tools[0], {"command": f"rm {_THEIRS}"}
        for tool, arguments in (client.sample_write(_THEIRS), by_shell):
            payload = client.sample_payload("doctor", str(self._root), tool, arguments)
            done = self._run(argv, Path(root), json.dumps(payload))
            if done.returncode or '"deny"' not in done.stdout or _REFUSAL_CODE not in done.stdout:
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


def _failure(done: subprocess.CompletedProcess[str]) -> str:
    if said := (done.stderr or done.stdout).strip():
        return f"failed with exit code {done.returncode}: {said}"
    return "let a write to somebody else's file through."
