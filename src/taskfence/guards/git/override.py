"""A person may force one commit or push, and the log then says so."""

import os
import sys

from taskfence.core.actor import Actor
from taskfence.core.variables import OVERRIDE_VARIABLE
from taskfence.errors import Refused, TaskfenceError
from taskfence.git.checkout import Checkout
from taskfence.guards import identity
from taskfence.store import journal


def settle(
    checkout: Checkout, door: str, actor: Actor | None, error: Refused | TaskfenceError
) -> None:
    """Return if a person overrides `error`. Otherwise log it and raise it."""
    why = os.environ.get(OVERRIDE_VARIABLE, "").strip()
    name = actor.name if actor else ""
    if why and not identity.in_agent_shell():
        if not journal.record(checkout, "override", name, error, door=door, why=why):
            raise TaskfenceError(
                f"an override must be logged, and {checkout.local('')} cannot be written.",
                "Make it writable, then try again.",
            )
        print(f"taskfence: this {door} is forced; `taskfence log` shows it.", file=sys.stderr)
        return
    if why:
        error.args = (f"{error}\n{OVERRIDE_VARIABLE} is for people; an agent cannot use it.",)
    if isinstance(error, Refused):
        journal.record(checkout, "refused", name, error, door=door)
    raise error
