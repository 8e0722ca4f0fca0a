"""`sync`: fetching the ledger."""

from taskfence.core.text import paragraphs
from taskfence.messages.outcome import Outcome
from taskfence.store.ledger import transactions
from taskfence.tasks.context import Context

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
    text = paragraphs(_TEXTS[synced.how], f"Note: {synced.warning}" if synced.warning else "")
    return Outcome("synced", text, {"how": synced.how, "lost": synced.lost})
