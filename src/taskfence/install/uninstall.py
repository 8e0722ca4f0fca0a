"""`taskfence uninstall`: the hooks go, and everybody's work and records stay."""

from taskfence.core.hints import Hint, taskfence
from taskfence.core.reasons.setup import AgentUninstalls
from taskfence.core.text import paragraphs
from taskfence.git import merge_driver
from taskfence.git.checkout import require_checkout
from taskfence.guards import identity
from taskfence.install import clients, files, git_hooks, launcher, worktree
from taskfence.messages.outcome import Outcome
from taskfence.messages.refusals import refused


@files.explaining_failures()
def uninstall(folder: str) -> Outcome:
    checkout = require_checkout(folder)
    if identity.in_agent_shell():
        by_hand = Hint("Ask the user to run this in a terminal", taskfence("uninstall"))
        raise refused(AgentUninstalls(), by_hand)
    files.require_writable(launcher.path(checkout))
    warnings = clients.uninstall(clients.home_of(checkout))
    for linked in checkout.linked_worktrees():
        worktree.unequip(linked)
    warnings += git_hooks.uninstall(checkout)
    launcher.uninstall(checkout)
    merge_driver.remove(checkout)
    text = paragraphs(
        "Removed taskfence's hooks, and put back what was there before.",
        *(f"Warning: {warning}" for warning in warnings),
        "Contracts, claims and worktrees are kept; `taskfence init` guards them again.",
    )
    return Outcome("uninstalled", text, {"warnings": warnings})
