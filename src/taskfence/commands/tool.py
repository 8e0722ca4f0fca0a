"""`tool probe`: a record of what a tool, and this machine, can do."""

import os
import shutil
import time

from taskfence.core.records import CheckResult, ToolProfile
from taskfence.core.text import command, duration, paragraphs
from taskfence.errors import TaskfenceError
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import ledger_ref
from taskfence.store.transactions import Draft, latest, transact
from taskfence.tasks import checks, running
from taskfence.tasks.checks import describe_failure
from taskfence.tasks.context import Context

_PROBE_TIMEOUT = 60
_CANNOT_RUN = 126  # From here up, a shell's exit codes mean "not runnable" or "killed".


def probe(context: Context, name: str) -> Outcome:
    ledger_ref.require_writable(context.checkout)
    project = latest(context.checkout).project
    program = shutil.which(name)
    if program is None:
        cause = f"there is no program {name} on your PATH."
        raise TaskfenceError(cause, "Install it, or check its name.")

    runner = running.unconfined(context.checkout, context.guarded.board)

    def run(line: str) -> CheckResult:
        timeout = min(_PROBE_TIMEOUT, project.check_timeout)
        return checks.run_check(line, runner, timeout, context.progress)

    version = _version(run(command(os.path.abspath(program), "--version")))
    works = {key: run(line)["result"] == "passed" for key, line in project.capabilities.items()}

    def decide(draft: Draft) -> ToolProfile:
        now = time.time()
        draft.state.records["tools"][name] = profile = ToolProfile(
            version=version,
            capabilities=works,
            clone=draft.clone,
            at=now,
            expires=now + project.profile_ttl,
        )
        draft.record("probe", context.name, tool=name, version=version)
        return profile

    profile = transact(context.checkout, decide)
    text = paragraphs(
        f"Recorded {name} ({version}) for {duration(project.profile_ttl)}.",
        *(f"- {key}: {'verified' if passed else 'failed'}" for key, passed in works.items()),
    )
    return Outcome("recorded", text, {"tool": name, "profile": profile})


def _version(answer: CheckResult) -> str:
    """A program need not know `--version`, but it must run."""
    code = answer["exit_code"]
    if code is None or not 0 <= code < _CANNOT_RUN:
        raise TaskfenceError(describe_failure(answer), "A tool is recorded once it runs.")
    lines = answer["output"].strip().splitlines()
    return lines[0].strip() if lines and code == 0 else "unknown version"
