"""Why installing, checking or removing the guards is refused."""

from taskfence.core.reasons import setup as why


def words(reason: why.SetupReason) -> str:
    raise NotImplementedError(reason)
