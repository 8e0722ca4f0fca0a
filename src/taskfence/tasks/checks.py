"""Running a project's own commands: setup, teardown, acceptance, validation and probes."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import IO

from taskfence.core import layout
from taskfence.core.contracts import MANUAL_PREFIX
from taskfence.core.reasons import Reason
from taskfence.core.records import CheckResult, Evidence
from taskfence.core.text import duration, listed, paragraphs
from taskfence.git import worktrees
from taskfence.messages.outcome import Progress
from taskfence.store.state import State
from taskfence.system.encoding import decode
from taskfence.tasks import included_files, running
from taskfence.tasks.running import Runner

VALIDATION_SCOPE = "repository"

_TAIL_BYTES = 4000
_TAIL_LINES = 30
_STILL_RUNNING_EVERY = 15
OUTPUT_MARK = "  | "

FRESH_CHECKOUT = (
    "It ran in a fresh checkout, which lacks ignored files such as installed packages. If it "
    f"passes where you work, `setup` in {layout.PROJECT_FILE} must make what is missing, or "
    ".worktreeinclude must list it."
)


class ValidationFailed(Reason):
    """`tasks` are those that the validated commit would have integrated."""

    def __init__(self, evidence: Evidence, check: CheckResult, tasks: list[str]) -> None:
        result = f" with {listed(tasks)}, so nothing was integrated" if tasks else ""
        super().__init__(
            "repository_validation_failed",
            paragraphs(f"validation failed{result}: {how_it_failed(check)}", FRESH_CHECKOUT),
            "repository_validation_required",
            {"evidence": evidence},
            output=quoted_output(check),
        )


def run_check(
    command: str, runner: Runner, timeout: float, progress: Progress, arguments: Sequence[str] = ()
) -> CheckResult:
    """`command` is shell text from a contract. `arguments` reach it as $1, $2 and so on."""
    progress(f"running: {command}")
    # A file and not a pipe, so that a server which the command leaves running holds nothing up.
    with tempfile.TemporaryFile() as output:
        process = subprocess.Popen(
            [*runner.wrapper, "sh", "-c", command, "sh", *arguments],
            cwd=runner.folder,
            env=runner.env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        try:
            code = _wait(process, timeout, progress)
        finally:
            _kill_if_running(process)
        result = CheckResult(command=command, result="passed", exit_code=code, output=_tail(output))
    if code != 0:
        result["result"] = "timed_out" if code is None else "failed"
    return result


def run_checks(
    commands: Sequence[str], runner: Runner, timeout: float, progress: Progress
) -> list[CheckResult]:
    """In order. After a failure the rest are not run, and a manual check never is."""
    results: list[CheckResult] = []
    for command in commands:
        skip = is_manual(command) or first_failure(results)
        results.append(not_run(command) if skip else run_check(command, runner, timeout, progress))
    return results


@contextmanager
def fresh_checkout(
    state: State, commit: str, progress: Progress, task: str = ""
) -> Iterator[Runner]:
    """A scratch worktree with the included files. The caller runs `setup`; `teardown` ends it."""
    with worktrees.scratch(state.checkout, commit) as scratch:
        included_files.copy_into(scratch, state.checkout)
        runner = running.for_checks(state, scratch, progress, task)
        try:
            yield runner
        finally:
            tear_down_or_warn(state, runner, progress)


def set_up(state: State, runner: Runner, progress: Progress) -> CheckResult | None:
    """Returns the failure, if there is one."""
    project = state.project
    return first_failure(run_checks(project.setup, runner, project.check_timeout, progress))


def tear_down(state: State, runner: Runner, progress: Progress) -> CheckResult | None:
    """Returns the failure, if there is one."""
    project = state.project
    return first_failure(run_checks(project.teardown, runner, project.check_timeout, progress))


def tear_down_or_warn(state: State, runner: Runner, progress: Progress) -> None:
    """For a worktree that goes in any case."""
    if failure := tear_down(state, runner, progress):
        for line in f"warning: teardown failed: {describe_failure(failure)}".splitlines():
            progress(line)


def run_on_commit(
    state: State, commit: str, commands: Sequence[str], progress: Progress, task: str = ""
) -> list[CheckResult]:
    """Run `commands` in a fresh checkout of `commit`, after the project's `setup`."""
    skipped = [not_run(command) for command in commands]
    if all(map(is_manual, commands)):
        return skipped
    with fresh_checkout(state, commit, progress, task) as runner:
        if failure := set_up(state, runner, progress):
            return [failure, *skipped]
        return run_checks(commands, runner, state.project.check_timeout, progress)


def can_validate(state: State) -> bool:
    return not all(map(is_manual, state.project.validate))


def validate(state: State, commit: str, progress: Progress) -> Evidence | None:
    """None if the project has no command to run: nothing checked is not the same as passed."""
    if not can_validate(state):
        return None
    results = run_on_commit(state, commit, state.project.validate, progress)
    return Evidence(
        commit=commit, passed=not first_failure(results), checks=results, at=time.time()
    )


def keep_evidence(state: State, evidence: Evidence, newest: str) -> None:
    """A slow run on an older commit never replaces the evidence for the `newest` one."""
    kept = state.records["evidence"].get(VALIDATION_SCOPE)
    if kept is None or kept["commit"] != newest or evidence["commit"] == newest:
        checks = for_the_ledger(evidence["checks"])
        state.records["evidence"][VALIDATION_SCOPE] = evidence | {"checks": checks}


def for_the_ledger(results: Sequence[CheckResult]) -> list[CheckResult]:
    """Output may hold secrets, and the ledger is pushed and never forgets."""
    return [check | {"output": ""} for check in results]


def is_manual(command: str) -> bool:
    return command.lower().startswith(MANUAL_PREFIX)


def not_run(command: str) -> CheckResult:
    return CheckResult(command=command, result="not_run", exit_code=None, output="")


def first_failure(results: Sequence[CheckResult]) -> CheckResult | None:
    return next((check for check in results if check["result"] in ("failed", "timed_out")), None)


def _wait(process: subprocess.Popen[bytes], timeout: float, progress: Progress) -> int | None:
    started = time.monotonic()
    while (left := timeout - (time.monotonic() - started)) > 0:
        try:
            return process.wait(min(left, _STILL_RUNNING_EVERY))
        except subprocess.TimeoutExpired:
            progress(f"  {duration(time.monotonic() - started)} of at most {duration(timeout)}")
    return None


def _kill_if_running(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _tail(output: IO[bytes]) -> str:
    size = output.seek(0, os.SEEK_END)
    output.seek(max(size - _TAIL_BYTES, 0))
    return "\n".join(decode(output.read(), "replace").splitlines()[-_TAIL_LINES:])


def describe_failure(check: CheckResult) -> str:
    return paragraphs(how_it_failed(check), quoted_output(check))


def how_it_failed(check: CheckResult) -> str:
    code = check["exit_code"]
    how = "ran past check_timeout" if code is None else f"exited {code}"
    return f"`{check['command']}` {how}."


def quoted_output(check: CheckResult) -> str:
    return "\n".join(OUTPUT_MARK + line.expandtabs() for line in check["output"].splitlines())
