"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

from taskfence.core.text import command, step


@dataclass(frozen=True)
class Check:
    """A `problem` means that a guard does not work. A `note` is what only the user can verify."""

    name: str
    status: Literal["ok", "note", "warning", "problem"]
    detail: str
    fix: str = ""

    def __str__(self) -> str:
        fix = step("To mend it", self.fix) if self.fix else ""
        lines = [f"{self.name}: {self.detail}", *fix.splitlines()]
        return f"{self.status:<8} " + "\n".join(lines).replace("\n", "\n" + " " * 9)


def init_command(*clients: str) -> str:
    return command("taskfence", "init", *(word for name in clients for word in ("--agent", name)))
