"""Who is acting, and with what rights."""

from __future__ import annotations

from taskfence.core.text import owner_name
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from taskfence.core.board import Board

GENERATED_PREFIX = "agent-"


class Actor(Value):
    """Who is acting. `name` and `conversation` are each empty when unknown."""

    name: str
    is_integrator: bool = False
    is_agent: bool = False
    conversation: str = ""

    def owns(self, owner: str) -> bool:
        return bool(owner) and self.name == owner


def named(board: Board, name: str) -> Actor:
    """Someone whose name is not in question."""
    return resolve_actor(board, (name,), lambda: "")


def resolve_actor(
    board: Board,
    names: tuple[str, ...],
    person: Callable[[], str],
    is_agent: bool = False,
    conversation: str = "",
) -> Actor:
    """The first of `names` that is set; failing that, and for people only, `person()`.

    An agent never inherits the person's name. It does borrow an integrator's rights while nobody
    holds a claim, so that solo work is never in the way.
    """
    name = next((tidy for given in names if (tidy := owner_name(given))), "")
    if not name and not is_agent:
        name = person()
    if board.runs_on_defaults:  # Nothing is reserved for anybody.
        return Actor(name, True, is_agent, conversation)
    is_integrator = bool(name) and name == board.integrator
    works_alone = not board.has_claims and not board.problems
    if is_agent and works_alone and (not name or is_generated(name)):
        is_integrator = person() == board.integrator
    return Actor(name, is_integrator, is_agent, conversation)


def generated_name(conversation: str) -> str:
    # Ids share long prefixes or suffixes, depending on the client, so digest all of it.
    digest = int.from_bytes(conversation.encode("utf-8", "replace")) * 0x9E3779B1 % 0xFFFFFFFB
    return f"{GENERATED_PREFIX}{digest:08x}"


def is_generated(name: str) -> bool:
    digits = name.removeprefix(GENERATED_PREFIX)
    return digits != name and len(digits) == 8 and not digits.strip("0123456789abcdef")


def takes_on_work(words: list[str], is_subagent: bool, is_integrator: Callable[[], bool]) -> bool:
    """Whether this taskfence command gives a conversation that has no name one of its own."""
    if words[:1] == ["start"]:  # The integrator's `start` only prepares the task for another.
        return is_subagent or not is_integrator()
    return words[:1] == ["claim"] or words[:2] == ["skill", "select"]


def name_for_claim(conversation: str, assignee: str, assignee_is_taken: bool) -> str:
    """What an unbound conversation is called once it claims a task."""
    return assignee if assignee and not assignee_is_taken else generated_name(conversation)
