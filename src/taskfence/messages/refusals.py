"""The one place where a reason and its hints become a refusal that people and models read."""

from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.core.reasons.deliveries import DeliveryReason
from taskfence.core.reasons.setup import SetupReason
from taskfence.core.reasons.tasks import TaskReason
from taskfence.core.reasons.writes import WriteReason
from taskfence.errors import Refused
from taskfence.messages import deliveries, setup, tasks, writes
from taskfence.messages.hints import with_hints


def refused(reason: Reason, *hints: Hint | None, remark: str = "") -> Refused:
    """A hint that is None is left out, so that a caller can offer one on a condition.

    `remark` is a door's own last sentence.
    """
    offered = list(dict.fromkeys(filter(None, hints)))
    message = with_hints(words(reason), [*offered, remark])
    if isinstance(reason, WriteReason):  # A hook has no JSON in which to give the code.
        message += f"\n[{', '.join(reason.codes)}]"
    return Refused(message, reason, offered)


def words(reason: Reason) -> str:
    match reason:
        case WriteReason():
            return writes.words(reason)
        case TaskReason():
            return tasks.words(reason)
        case DeliveryReason():
            return deliveries.words(reason)
        case SetupReason():
            return setup.words(reason)
    raise NotImplementedError(reason)
