"""Words the reasons of `core.reasons.writes`, which do not yet word themselves."""

import taskfence.errors as errors
from taskfence.core.hints import Hint
from taskfence.core.reasons import Reason
from taskfence.core.reasons.writes import WriteReason
from taskfence.messages import writes


def refused(reason: Reason, *hints: Hint | None, remark: str = "") -> errors.Refused:
    if isinstance(reason, WriteReason):
        reason.text = writes.words(reason)
    return errors.refused(reason, *hints, remark=remark)
