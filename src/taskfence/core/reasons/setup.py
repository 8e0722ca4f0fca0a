"""Why installing, checking or removing the guards is refused."""

from taskfence.core.reasons import Reason


class SetupReason(Reason):
    pass
