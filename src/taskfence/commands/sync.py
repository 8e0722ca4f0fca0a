"""`sync`: fetching the ledger, and closing the tasks whose work has landed."""

from taskfence.core.text import paragraphs
from taskfence.errors import TaskfenceError
from taskfence.messages.outcome import Outcome
from taskfence.store import transactions
from taskfence.store.state import State
from taskfence.tasks.context import Context
from taskfence.tasks.landings import Closed, close_landed

_TEXTS = {
    "local": "The project has no `remote`, so its ledger is this clone's alone.",
    "empty": "There is nothing to fetch.",
    "current": "The ledger is up to date.",
    "fetched": "Fetched the ledger.",
    "carried_over": "This clone's ledger is now on the remote.",
    "restored": "The remote's ledger is restored from this clone.",
}


def sync(context: Context, restore: bool) -> Outcome:
    synced = transactions.sync(context.checkout, restore)
    warning = f"Note: {synced.warning}" if synced.warning else ""
    closed = _close_what_landed(context)
    data = {"how": synced.how, "lost": list(synced.lost), "closed": list(closed.tasks)}
    text = paragraphs(_TEXTS[synced.how], warning, closed.text)
    return Outcome("synced", text, data, [*synced.hints, *closed.hints])


def _close_what_landed(context: Context) -> Closed:
    try:
        state = State(context.checkout).sound()
        return close_landed(context, state, state.tasks.values())
    except TaskfenceError as error:  # CI syncs before its check, and may have no right to push.
        context.progress(f"No task was closed: {error.cause}")
        return Closed()
