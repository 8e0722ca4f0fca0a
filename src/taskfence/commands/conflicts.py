"""`conflicts`: whose work would not merge. It needs no task, and no project either."""

from taskfence.core.hints import Hint
from taskfence.core.text import BLANK
from taskfence.errors import TaskfenceError, broken_contracts
from taskfence.git.checkout import Checkout
from taskfence.merging.survey import Survey, survey
from taskfence.store.cache.board import open_board
from taskfence.store.sources import Sources


def conflicts(checkout: Checkout) -> tuple[str, Survey]:
    """The integration branch's name, and what conflicts in the checkouts."""
    cache = open_board(checkout)
    if cache and cache.board.problems:
        raise broken_contracts(cache.board.problems)
    source = cache or Sources(checkout)
    if not source.trunk:
        name = ("git", "config", "taskfence.branch", BLANK)
        raise TaskfenceError(
            f"there is nothing to compare with: the branch {source.branch} has no commit.",
            Hint("Make the first one, or name the branch that work is merged into", name),
        )
    board = cache.board if cache else None
    return source.branch, survey(checkout, board, source.branch, source.trunk)
