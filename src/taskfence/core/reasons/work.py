"""Why an author's work is not committed or undone."""

from collections.abc import Sequence

from taskfence.core.authorship import Author
from taskfence.core.reasons import Reason
from taskfence.core.reasons.writes import Findings, PathsRefused, WriteReason
from taskfence.core.text import cut_short, listed, printable
from taskfence.core.value import Value
from taskfence.core.work import Owner, handle_of

_MOST_TIES, _MOST_LINES, _LONGEST_LINE = 10, 5, 100


class Tie(Value):
    """Lines of a file, from the root, that tie some work to this owner's."""

    path: str
    owner: Owner
    lines: Sequence[str]

    def as_json(self) -> dict[str, object]:
        author = self.owner.authors[0]
        return {
            "path": self.path,
            "id": author.conversation,
            "handle": handle_of(author),
            "lines": list(self.lines),
        }


class StillWorking(Reason):
    def __init__(self, author: Author, verb: str) -> None:
        super().__init__(
            "held_by_other",
            f"refused to {verb} the work of {handle_of(author)}, which is still working; nothing "
            "was changed. Only it, or a person, may do that until its turn ends.",
        )


class SeveralTurns(Reason):
    def __init__(self, turns: int) -> None:
        text = f"your uncommitted work is from {turns} turns, so nothing was undone. Say how much."
        super().__init__("several_turns", text)


class SameCommandRunning(WriteReason):
    def __init__(self, verb: str) -> None:
        super().__init__(
            "held_by_other",
            f"refused to run `taskfence {verb}` just now; nothing was run or changed. Another "
            "conversation is starting the same command, and it could not tell your shells apart. "
            "Run it again in a moment.",
        )


class UndoRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        super().__init__(
            verdict, f"refused to undo work in {verdict.subject}; nothing was changed."
        )


def ties_in_words(ties: Sequence[Tie]) -> str:
    told = []
    for tie in ties[:_MOST_TIES]:
        told.append(f"{printable(tie.path)}, with {tie.owner.name}:")
        shown = (printable(cut_short(line, _LONGEST_LINE)) for line in tie.lines[:_MOST_LINES])
        told += [f"  | {line}" for line in shown]
        told += [f"  | and {len(tie.lines) - _MOST_LINES} more"] * (len(tie.lines) > _MOST_LINES)
    return "\n".join(told + [f"And {len(ties) - _MOST_TIES} more."] * (len(ties) > _MOST_TIES))


def seams_in_words(places: Sequence[str]) -> str:
    """Where returning lines have met others."""
    text = f"Other lines were written in the same place, so check {listed(places)}."
    return text if places else ""
