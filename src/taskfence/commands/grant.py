"""`grant`: a person tells taskfence who a running conversation is."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.tasks import PersonRequired
from taskfence.core.text import did_you_mean, owner_name
from taskfence.errors import TaskfenceError
from taskfence.messages.outcome import Outcome
from taskfence.messages.refusals import refused
from taskfence.store import journal
from taskfence.store.conversations import presence
from taskfence.tasks.context import Context, required_text


def grant(context: Context, conversation: str, name: str) -> Outcome:
    checkout = context.checkout
    if context.actor.is_agent:
        purpose = "Ask the user to run this in a terminal of their own"
        raise refused(PersonRequired(), Hint(purpose, taskfence("grant", conversation, name)))
    name = required_text(owner_name(name), "NAME")
    known = presence.conversations(checkout)
    note = ""
    if required_text(conversation, "CONVERSATION") not in known:
        note = f"\nIt has not been seen here yet.{did_you_mean(conversation, known)}"
    board = context.guarded.board
    if name != board.integrator and not board.tasks_of(name):
        note += f"\n{name} holds no task yet."
    if earlier := known.get(conversation):
        presence.leave(checkout, earlier, conversation)
    if not presence.bind(checkout, conversation, name):
        raise TaskfenceError(
            f"cannot write in {checkout.local('')}.", "Make it writable, then try again."
        )
    presence.beat(checkout, name, conversation)
    with context.guarded.conversations as conversations:
        if conversations.get(conversation):
            record = conversations.edit(conversation)
            record.name, record.borrows_its_name = name, False
    journal.record(checkout, "grant", context.name, conversation=conversation, to=name)
    return Outcome(
        "granted",
        f"Conversation {conversation} is now {name}.{note}",
        {"conversation": conversation, "owner": name},
    )
