"""`tool probe`: a record of what a tool, and this machine, can do."""

import shutil
import time

from taskfence.core.errors import TaskfenceError
from taskfence.core.records import ToolProfile
from taskfence.core.text import command, duration
from taskfence.repo.state import State
from taskfence.repo.transactions import Draft, transact
from taskfence.workflows import checks
from taskfence.workflows.context import Context, Outcome, paragraphs

_PROBE_TIMEOUT = 60


def probe(context: Context, name: str) -> Outcome:
    project = State(context.checkout).sound().project
    if not shutil.which(name):
        raise TaskfenceError(
            f"there is no program {name} on your PATH.", "Install it, or check its name."
        )
    timeout, root = min(_PROBE_TIMEOUT, project.check_timeout), context.checkout.root
    answer = checks.run_check(command(name, "--version"), root, timeout, context.progress)
    if answer["result"] != "passed":
        raise TaskfenceError(
            checks.describe_failure(answer), "A tool is recorded once that command works."
        )
    version = next(filter(None, map(str.strip, answer["output"].splitlines())), "unknown version")
    capabilities = {
        capability: checks.run_check(line, root, timeout, context.progress)["result"] == "passed"
        for capability, line in project.capabilities.items()
    }

    def decide(draft: Draft) -> ToolProfile:
        now = time.time()
        profile = ToolProfile(
            version=version,
            capabilities=capabilities,
            clone=draft.clone,
            at=now,
            expires=now + project.profile_ttl,
        )
        draft.state.records["tools"][name] = profile
        draft.record("probe", context.name, tool=name, version=version)
        return profile

    profile = transact(context.checkout, decide)
    lines = [
        f"- {capability}: {'verified' if works else 'failed'}"
        for capability, works in capabilities.items()
    ]
    headline = f"Recorded {name} ({version}) for {duration(project.profile_ttl)}."
    return Outcome("recorded", paragraphs(headline, *lines), {"tool": name, "profile": profile})
