"""Why a sweep is refused."""

from collections.abc import Sequence

from taskfence.core.ownership import DESTROYS_FOREIGN_WORK, Violation
from taskfence.core.reasons.writes import WriteReason
from taskfence.core.sweeps import Part
from taskfence.core.text import listed, paragraphs, printable
from taskfence.core.work import PERSON, Owner

_MOST_OWNERS = 4


class WouldSweep(WriteReason):
    def __init__(self, parts: Sequence[Part]) -> None:
        text = paragraphs(
            "refused this command: it would throw away uncommitted work that you did not write.",
            *_by_owner(parts),
            "Leave that work, unless you were asked to discard it. Files that you name may go.",
        )
        paths = dict.fromkeys(each.path for each in parts)
        violations = [Violation(path, DESTROYS_FOREIGN_WORK).as_json() for path in paths]
        super().__init__(DESTROYS_FOREIGN_WORK, text, details={"violations": violations})


def also_swept(parts: Sequence[Part]) -> str:
    """For a sweep that is refused over a live conversation's work."""
    return paragraphs("It would also throw away:", *_by_owner(parts)) if parts else ""


def _by_owner(parts: Sequence[Part]) -> list[str]:
    by_owner: dict[str, dict[str, None]] = {}
    for each in sorted(parts, key=lambda each: each.owner.authors != (PERSON,)):
        by_owner.setdefault(_whose(each.owner), {})[each.path] = None
    lines = [f"- {listed(list(paths))}: {whose}" for whose, paths in by_owner.items()]
    if more := lines[_MOST_OWNERS:]:
        lines[_MOST_OWNERS:] = [f"- The work of {len(more)} more."]
    return lines


def _whose(owner: Owner) -> str:
    if owner.is_unsure:
        return "perhaps your person's work, though a command was running when it changed."
    if owner.authors == (PERSON,):
        return "your person's work."
    return printable(f"the work of {owner.authors[0].label}, which has finished.")
