"""Why a commit is refused that would undo others' commits by accident."""

from collections.abc import Sequence

from taskfence.core.history import Reversal
from taskfence.core.ownership import DESTROYS_FOREIGN_WORK, Violation
from taskfence.core.reasons.writes import WriteReason
from taskfence.core.text import counted, cut_short, listed, paragraphs, printable


class WouldUndoCommits(WriteReason):
    """`subject` is that of the first one's commit. `cause` is a sentence."""

    def __init__(self, undone: Sequence[Reversal], subject: str, cause: str) -> None:
        paths = list(dict.fromkeys(each.path for each in undone))
        others = len({each.commit for each in undone}) - 1
        commits = f'commit {undone[0].commit[:8]} ("{printable(cut_short(subject, 60))}")'
        commits += f" and {counted(others, 'other')}" if others else ""
        text = paragraphs(
            f"refused to commit: it would undo {commits}, which you did not make, in "
            f"{listed(paths)}. Your index and files are unchanged.",
            cause,
        )
        violations = [Violation(path, DESTROYS_FOREIGN_WORK).as_json() for path in paths]
        super().__init__(DESTROYS_FOREIGN_WORK, text, details={"violations": violations})
