"""Why work is not delivered, integrated, closed or resumed."""

from taskfence.core.reasons import deliveries as why


def words(reason: why.DeliveryReason) -> str:
    raise NotImplementedError(reason)
