"""Why checking or removing the guards is refused, and the findings behind that."""

from collections.abc import Iterable, Sequence

from taskfence.core.reasons import Reason
from taskfence.core.text import command, counted, paragraphs, printable
from taskfence.core.value import Value

_STATUS_WIDTH = 9


class Check(Value):
    """One finding of `doctor`. Its status is `ok`, `warning`, `problem` (a guard does not work) or
    `note` (only the user can verify it). `fix` is the command that mends it, if there is one."""

    name: str
    status: str
    detail: str
    fix: tuple[str, ...] = ()

    def as_json(self) -> dict[str, object]:
        return self.fields() | {"fix": command(*self.fix)}


def report(checks: Iterable[Check]) -> str:
    rows = (f"{check.status:<{_STATUS_WIDTH}}{check.name}: {check.detail}" for check in checks)
    return paragraphs(*(row.replace("\n", "\n" + " " * _STATUS_WIDTH) for row in rows))


class GuardsNotWorking(Reason):
    def __init__(self, checks: Sequence[Check]) -> None:
        problems = sum(check.status == "problem" for check in checks)
        text = paragraphs(f"found {counted(problems, 'problem')}.", report(checks))
        details = {"checks": [check.as_json() for check in checks]}
        super().__init__("guard_not_working", text, "problems", details)


class LastCopy(Value):
    id: str
    path: str


def last_copies(copies: Iterable[LastCopy], verb: str = "are") -> str:
    rows = (f"  {each.id}  {printable(each.path)}" for each in copies)
    return paragraphs(f"These saves {verb} the last copy of their work:", *rows)


class WouldLoseSaves(Reason):
    def __init__(self, copies: Sequence[LastCopy]) -> None:
        text = paragraphs(
            "refused to purge; nothing was changed.",
            last_copies(copies),
            "With --yes, the purge goes ahead and they are lost.",
        )
        details = {"last_copies": [each.fields() for each in copies]}
        super().__init__("would_lose_saves", text, details=details)


class WouldUnhookEverywhere(Reason):
    shows_codes = True

    def __init__(self, path: str, is_removed: bool) -> None:
        text = paragraphs(
            f"refused to {'remove' if is_removed else 'take its hooks out of'} {printable(path)}; "
            "nothing was changed.",
            "Without that, new conversations would be unguarded in every repository. Only a person "
            "takes the guard out, with `taskfence uninstall --global`.",
            "Leave that file in place, and change only what is not taskfence's.",
        )
        super().__init__("policy_file", text)


class AgentUninstalls(Reason):
    def __init__(self) -> None:
        super().__init__("guard_bypass", "refused to remove the guard: an agent may not.")
