"""The kinds of step that the demo's story is made of."""

from collections.abc import Mapping
from dataclasses import dataclass, field

YOU = "you"  # Whoever ran `init`. Every other person is named by `TASKFENCE_OWNER`.


@dataclass(frozen=True)
class Typed:
    """A person's command, run once `files` are written. It must give `exit_code` and `says`."""

    who: str
    command: str
    says: str = ""
    exit_code: int = 0
    files: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Agent:
    """One conversation. With `owner`, it was launched under that name."""

    name: str
    client: str
    owner: str = ""


@dataclass(frozen=True)
class Prompt:
    agent: Agent
    text: str


@dataclass(frozen=True)
class EditCall:
    """A call of Claude Code's edit tool that adds `line` below another. It must be allowed."""

    agent: Agent
    path: str
    line: str
    below: str


@dataclass(frozen=True)
class ShellCall:
    """A call of the client's shell. The model must read `says` in answer.

    With no `command`, it runs what its last notice offered.
    """

    agent: Agent
    command: str = ""
    says: str = ""
    is_refused: bool = False


@dataclass(frozen=True)
class Quit:
    agent: Agent


Step = Typed | Prompt | EditCall | ShellCall | Quit
