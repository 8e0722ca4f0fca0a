"""May this commit be dropped, this branch be forced, this checkout be switched?

The tool hook and git's pre-push hook gather the same facts, and both ask here.
"""

from __future__ import annotations

from taskfence.core.authorship import WORKING, is_stranger
from taskfence.core.ownership import Fence
from taskfence.core.value import Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.board import Board
    from taskfence.core.ownership import Violation


class Commit(Value):
    """`maker` is the conversation that made it, if that has not ended."""

    id: str
    paths: Sequence[str] = ()
    maker: Author | None = None


class ForcedPush(Value):
    """A push that rewinds or deletes a remote branch.

    It takes the `dropped` commits off, of which the remote's integration branch has the `landed`.
    `unseen` is the remote's tip if this clone never fetched it, and so cannot tell what is dropped.
    """

    branch: str
    is_trunk: bool = False
    dropped: Sequence[Commit] = ()
    landed: Collection[str] = ()
    unseen: str = ""


class Objection(Value):
    """`violation` says whose the commit is. With none, it is enough that it is not the actor's."""

    commit: str
    violation: Violation | None = None


class Reversal(Value):
    """A commit that is about to be made would give `path` what it had before `commit`."""

    commit: str
    path: str
    maker: Author | None = None
    was_put_back: bool = False  # A conversation gave the file, or the index, that version since.
    was_taken: bool = False


def is_guarded(board: Board, actor: Actor) -> bool:
    """Whether these rules apply at all. A person rewrites history as git lets them."""
    return actor.is_agent and board.holds


def may_be_anothers(board: Board, actor: Actor, makers: Iterable[Author]) -> bool:
    """Whether any commit can be another's. If not, a door need not find what a command drops."""
    return board.has_claims or any_by_a_stranger(actor, makers)


def any_by_a_stranger(actor: Actor, makers: Iterable[Author]) -> bool:
    return any(is_stranger(actor, maker) for maker in makers)


def objection_to_dropping(
    board: Board, actor: Actor, commits: Iterable[Commit], worktree: str = ""
) -> Objection | None:
    """`worktree` is the linked worktree that has their branch checked out, if there is one."""
    host, fence = board.worktree_holder(worktree), Fence(board, actor)
    # With no claim, or in the actor's own worktree, its paths do not make a commit another's.
    goes_by_paths = board.has_claims and not (host and actor.owns(host.owner))
    for commit in commits:
        paths = commit.paths if commit.maker or goes_by_paths else ()
        if violations := fence.verdict_on_commit(commit.maker, paths):
            return Objection(commit.id, violations[0])
    return None


def objection_to_push(
    board: Board, pusher: Actor, push: ForcedPush, borrows_its_name: bool = False
) -> Objection | None:
    """Only an integrator whom a person named takes others' commits off the integration branch.

    One that `borrows_its_name` became the integrator because nobody else was there.
    """
    is_named_integrator = pusher.owns(board.integrator) and not borrows_its_name
    drops_own_only = push.is_trunk and not is_named_integrator
    if push.unseen:
        holding = board.branch_holder(push.branch)
        is_anothers = holding and holding.holds and not pusher.owns(holding.owner)
        return Objection(push.unseen) if is_anothers or drops_own_only else None
    for commit in push.dropped:
        if commit.id in push.landed and not push.is_trunk:
            continue
        if objection := objection_to_dropping(board, pusher, [commit]):
            return objection
        if drops_own_only and commit.maker is None:
            return Objection(commit.id)
    return None


def barred_deliveries(board: Board, actor: Actor, branches: Iterable[str]) -> dict[str, str]:
    """The tasks, by branch, whose commits the actor may not put on the integration branch."""
    holders = {} if actor.is_integrator else {each: board.branch_holder(each) for each in branches}
    return {branch: each.task for branch, each in holders.items() if each and each.is_delivered}


def accidents(actor: Actor, reversals: Iterable[Reversal]) -> list[Reversal]:
    """Those of others' commits that nobody meant."""
    others = (each for each in reversals if not each.maker or is_stranger(actor, each.maker))
    return [each for each in others if not (each.was_put_back or each.was_taken)]


def disturbed_by_switch(actor: Actor, active_here: Iterable[Author]) -> Author | None:
    """Who keeps the actor from switching branch, of those who wrote or committed here this turn."""
    working = (each for each in active_here if each.state == WORKING)
    return next((each for each in working if is_stranger(actor, each)), None)


def brings_new_work(pusher: Actor, to_trunk: bool, is_trunk_tip: bool) -> bool:
    """Whether the paths that a pushed branch changes must be judged."""
    return not (is_trunk_tip or (to_trunk and pusher.is_integrator))
