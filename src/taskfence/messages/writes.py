"""Why a write, a commit, a push or a shell command is refused."""

from taskfence.core.reasons import writes as why


def words(reason: why.WriteReason) -> str:
    raise NotImplementedError(reason)
