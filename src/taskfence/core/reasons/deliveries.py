"""Why work is not delivered, integrated, closed or resumed."""

from taskfence.core.reasons import Reason


class DeliveryReason(Reason):
    pass
