"""`grant`: a person tells taskfence who a running conversation is."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons import Reason
from taskfence.core.text import did_you_mean, owner_name
from taskfence.errors import refused
from taskfence.messages.outcome import Outcome
from taskfence.store.record import journal
from taskfence.tasks.context import Context, required_text


def grant(context: Context, conversation: str, name: str) -> Outcome:
    conversations, record = context.guarded.conversations, context.guarded.record
    if context.actor.is_agent:
        purpose = "Ask the user to run this in a terminal of their own"
        text = "only a person may grant a name, and this is an agent's shell."
        raise refused(
            Reason("guard_bypass", text), Hint(purpose, taskfence("grant", conversation, name))
        )
    name = required_text(owner_name(name), "NAME")
    known, note, typed = conversations.bindings(), "", conversation
    if found := conversations.by_handle(required_text(typed, "CONVERSATION")):
        conversation = (conversations.heir(found.id) or found).id
    elif conversation not in known:
        note = f"\nIt has not been seen here yet.{did_you_mean(conversation, known)}"
    board = context.guarded.board
    if name != board.integrator and not board.tasks_of(name):
        note += f"\n{name} holds no task yet."
    with record:
        conversations.leave(known.get(conversation, ""), conversation)
        conversations.bind(conversation, name)
        conversations.beat(name, conversation)
        conversations.update(conversation, name=name, borrows_its_name=False)
        journal.add(record, "grant", context.name, conversation=conversation, to=name)
    record.require_written("nothing was granted")
    return Outcome(
        "granted",
        f"Conversation {typed} is now {name}.{note}",
        {"conversation": conversation, "owner": name},
    )
