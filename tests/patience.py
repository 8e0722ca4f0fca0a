"""The product's limits of time. No test may depend on being quick enough for one."""

import importlib

AMPLE = 100  # Seconds. Less than a test waits for a process.

# When one of these is spent, taskfence gives a rougher answer. A test of that sets its own.
BUDGETS = (
    "commands.status._COMPARING_SECONDS",
    "git.working_tree._LISTING_SECONDS",
    "guards.stash_losses._SECONDS",
    "guards.loss_finding._FOR_LINE_AUTHORS",
    "guards.loss_finding._FOR_LINES",
    "guards.work._SECONDS_BEFORE_PRUNING",
    "shell.state._MAX_SECONDS",
)
# How long a hook waits for its rivals, and how long a command does.
HOOKS_WAITS = (
    "guards.agent.hook.DEADLINE_SECONDS",
    "guards.checkouts.WRITERS_PATIENCE",
    "store.saves.copies._PATIENCE",
)
WAITS = (
    *HOOKS_WAITS,
    "git.advancing._PATIENCE",
    "git.lock_files._PATIENCE",
    "store.ledger.remote.LOCK_PATIENCE",
    "store.ledger.remote.TIMEOUT",
    "store.transactions.DEADLINE",
)


def allow(seconds, *limits):
    """For the rest of this process."""
    for limit in limits:
        module_name, _, name = limit.rpartition(".")
        module = importlib.import_module(f"taskfence.{module_name}")
        assert hasattr(module, name), f"{limit} is gone: give {__file__} its new name"
        setattr(module, name, seconds)
