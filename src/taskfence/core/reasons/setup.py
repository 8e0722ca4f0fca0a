"""Why installing, checking or removing the guards is refused."""

from taskfence.core.reasons import Reason
from taskfence.core.text import command
from taskfence.core.value import Value


class SetupReason(Reason):
    pass


class Check(Value):
    """One finding of `doctor`. Its status is `ok`, `warning`, `problem` (a guard does not work) or
    `note` (only the user can verify it). `fix` is the command that mends it, if there is one."""

    name: str
    status: str
    detail: str
    fix: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return self.fields() | {"fix": command(*self.fix)}


class GuardsNotWorking(SetupReason):
    code = "guard_not_working"
    status = "problems"

    checks: tuple[Check, ...]

    def details(self) -> dict[str, object]:
        return {"checks": [check.as_json() for check in self.checks]}


class LastCopy(Value):
    id: str
    path: str


class WouldLoseSaves(SetupReason):
    code = "would_lose_saves"

    last_copies: tuple[LastCopy, ...]

    def details(self) -> dict[str, object]:
        return {"last_copies": [each.fields() for each in self.last_copies]}


class AgentUninstalls(SetupReason):
    code = "guard_bypass"
