"""Why a write, a commit, a push or a shell command is refused."""

from taskfence.core.reasons import Reason


class WriteReason(Reason):
    pass
