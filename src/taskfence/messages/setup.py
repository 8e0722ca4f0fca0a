"""Why installing, checking or removing the guards is refused."""

from collections.abc import Iterable

from taskfence.core import layout
from taskfence.core.reasons import setup as why
from taskfence.core.text import counted, paragraphs, printable

SPARE_IN_FORCE = f"{layout.PROJECT_FILE} is missing, so this clone's last copy of it is in force."
_STATUS_WIDTH = 9


def words(reason: why.SetupReason) -> str:
    match reason:
        case why.GuardsNotWorking(checks):
            problems = sum(check.status == "problem" for check in checks)
            return paragraphs(f"found {counted(problems, 'problem')}.", report(checks))
        case why.AgentUninstalls():
            return "refused to remove the guard: an agent may not."
        case why.WouldLoseSaves(copies):
            return paragraphs(
                "refused to purge; nothing was changed.",
                last_copies(copies),
                "With --yes, the purge goes ahead and they are lost.",
            )
    raise NotImplementedError(reason)


def last_copies(copies: Iterable[why.LastCopy], verb: str = "are") -> str:
    rows = (f"  {each.id}  {printable(each.path)}" for each in copies)
    return paragraphs(f"These saves {verb} the last copy of their work:", *rows)


def report(checks: Iterable[why.Check]) -> str:
    rows = (f"{check.status:<{_STATUS_WIDTH}}{check.name}: {check.detail}" for check in checks)
    return paragraphs(*(row.replace("\n", "\n" + " " * _STATUS_WIDTH) for row in rows))
