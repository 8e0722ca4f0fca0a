"""What restoring a folder puts back: the last loss in it, and nothing that went before."""

from collections.abc import Sequence
from dataclasses import dataclass

# Why a version is left out.
CHANGED_SINCE, ON_PURPOSE, EARLIER_LOSS = "changed_since", "removed_on_purpose", "earlier_loss"

_ONE_LOSS = 5 * 60  # A reset and the clean that follows it are one loss.
_TIME_TO_REGRET = 60 * 60
_DAY = 24 * 60 * 60


@dataclass(frozen=True)
class LostVersion:
    """A file's last version went between `earliest` and `latest`, which differ if no hook saw it.

    `author` and `by` are labels, and `batch` is shared by all that one call destroyed.
    """

    save_id: str
    earliest: float
    latest: float
    author: str = ""
    by: str = ""
    batch: str = ""
    is_deliberate: bool = False  # Its own author removed it, and not with a git discard.
    is_askers: bool = False
    is_changed_since: bool = False  # The file has an edit or a commit that restoring would undo.
    is_back: bool = False

    @property
    def is_self_inflicted(self) -> bool:
        return bool(self.author) and self.by.endswith(self.author)


def sort_out(losses: Sequence[LostVersion], now: float) -> dict[str, str]:
    """By each save's id, why it is left out, or "" to put it back. Unrelated saves are absent."""
    last, found = _last_of(losses, now), {}
    for loss in (each for each in losses if not each.is_back):
        is_part = last is None or _is_part_of(loss, last)
        if loss.is_changed_since:
            if is_part and not loss.is_deliberate:
                found[loss.save_id] = CHANGED_SINCE
        elif last and is_part:
            found[loss.save_id] = ""
        elif loss.is_deliberate or loss.is_self_inflicted:
            found[loss.save_id] = ON_PURPOSE
        else:
            # A notice sends an author here, perhaps long after another's call destroyed its work.
            found[loss.save_id] = "" if loss.is_askers and loss.by else EARLIER_LOSS
    return found


def _last_of(losses: Sequence[LostVersion], now: float) -> LostVersion | None:
    """The latest loss. One that has been undone counts, so restoring twice goes no further back.

    So does a deliberate removal that has just happened, if nothing else was lost that day.
    """
    newest_first = sorted(losses, key=lambda each: -each.earliest)
    # A file that changed with no call may simply have been edited on.
    certain = [each for each in newest_first if each.by or not each.is_changed_since]
    accident = next((each for each in certain if not each.is_deliberate), None)
    removal = next((each for each in certain if each.is_deliberate and each.by), None)
    is_regretted = removal and now - removal.latest < _TIME_TO_REGRET
    return removal if is_regretted and not (accident and now - accident.latest < _DAY) else accident


def _is_part_of(loss: LostVersion, last: LostVersion) -> bool:
    if loss.batch and loss.batch == last.batch:
        return True
    if loss.is_deliberate or (loss.is_self_inflicted and loss.author not in last.by):
        return False
    return loss.latest >= last.earliest - _ONE_LOSS
