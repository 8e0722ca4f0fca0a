"""Why installing, checking or removing the guards is refused."""

from collections.abc import Iterable

from taskfence.core.reasons import setup as why
from taskfence.core.text import counted, paragraphs

_STATUS_WIDTH = 9


def words(reason: why.SetupReason) -> str:
    match reason:
        case why.GuardsNotWorking(checks):
            problems = sum(check.status == "problem" for check in checks)
            return paragraphs(f"found {counted(problems, 'problem')}.", report(checks))
        case why.AgentUninstalls():
            return "refused to remove the guard: an agent may not."
    raise NotImplementedError(reason)


def report(checks: Iterable[why.Check]) -> str:
    rows = (f"{check.status:<{_STATUS_WIDTH}}{check.name}: {check.detail}" for check in checks)
    return paragraphs(*(row.replace("\n", "\n" + " " * _STATUS_WIDTH) for row in rows))
