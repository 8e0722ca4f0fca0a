"""From violations to a refusal: where the actor stands, and the commands that get it unstuck."""

import itertools
import os
from collections.abc import Sequence
from contextlib import suppress

from taskfence.core import acts, ownership
from taskfence.core.actor import Actor, generated_name
from taskfence.core.authorship import WORKING
from taskfence.core.board import Board, Holding
from taskfence.core.hints import Hint, taskfence
from taskfence.core.ownership import Violation
from taskfence.core.reasons.writes import (
    BranchRefused,
    CommandRefused,
    CommitRefused,
    Findings,
    PathsRefused,
    StagingRefused,
    TakeRefused,
    WouldDestroy,
    WouldHideEdits,
    WouldMoveHead,
    WouldTakeStash,
)
from taskfence.core.text import BLANK, printable
from taskfence.errors import Refused, broken_contracts, refused
from taskfence.git import working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.suggestions import MOST_ARGUMENTS, Suggestions
from taskfence.store.record.conversations import Conversations
from taskfence.system import storage


class Denial:
    """`here` is the folder in which the reader will paste the commands."""

    def __init__(
        self,
        checkout: Checkout,
        board: Board,
        actor: Actor,
        violations: list[Violation],
        here: str = "",
    ) -> None:
        if any(violation.reason == ownership.CONTRACT_BROKEN for violation in violations):
            raise broken_contracts(board.problems)
        self._checkout, self._board, self._actor = checkout, board, actor
        self._violations = violations
        self.paths = [violation.path for violation in violations]
        self.suggest = Suggestions(checkout, here or checkout.root)

    @property
    def can_commit_lines(self) -> bool:
        """Whether `taskfence commit` is a way out. Only git can end what it has begun."""
        return not working_tree.is_merging(self._checkout)

    @property
    def verdict(self) -> Findings:
        board, actor = self._board, self._actor
        tasks = board.tasks_of(actor.name)
        first = board.holding(tasks[0]) if tasks else None
        in_the_way = filter(None, map(board.holding, {each.task for each in self._violations}))
        lost = {}
        for holding in in_the_way:
            if actor.owns(holding.former_owner) and not actor.owns(holding.owner):
                lost[holding.task] = holding.how_lost
        return Findings(self._violations, actor, tasks, first.paths if first else (), lost)

    def refusal(self, reason: PathsRefused, *hints: Hint | None) -> Refused:
        """`hints` are the door's own, and come before those that the violations call for."""
        if self._violations[0].is_for_people:
            return refused(reason, *(hints or [self._remove_the_rest()]))
        groups = ownership.grouped(self._violations)
        ways_out = [hint for group in groups for hint in self._ways_out(group, reason)]
        if not isinstance(reason, BranchRefused) and not self._violations[0].yields_to_take:
            ways_out += self._for_mistaken_identity(self._violations[0])
        return refused(reason, *hints, *ways_out)

    def own_worktree(self, revision: str) -> Hint:
        """For a conversation that wants another branch than the one that it shares."""
        from taskfence.store.user_files import exclude_worktrees

        parent = os.path.expanduser(self._board.worktrees)
        with suppress(OSError):  # The refusal stands, whatever becomes of this.
            exclude_worktrees(self._checkout, parent)  # Or `git add -A` would commit the worktree.
        name = "".join(char if char.isalnum() else "-" for char in revision).strip("-") or "other"
        folder = os.path.join(self._checkout.main_root, parent, name)
        numbered = (f"{folder}-{number}" for number in itertools.count(2))
        folder = next(itertools.filterfalse(os.path.lexists, itertools.chain([folder], numbered)))
        add = self.suggest.git("worktree", "add", folder, revision)
        return Hint("To work on that branch in a worktree of your own", add, ("cd", folder))

    def _remove_the_rest(self) -> Hint | None:
        root, others = self._checkout.root, self._violations[0].others
        files = [name for name in others if not storage.is_folder(f"{root}/{name}")]
        if not 0 < len(files) <= MOST_ARGUMENTS:
            return None
        return Hint("If the other files are to be deleted", ("rm", *map(self.suggest.path, files)))

    def _wait_or_take(self, group: list[Violation], refusal: PathsRefused) -> list[Hint]:
        if isinstance(refusal, WouldTakeStash):
            return []
        paths = self.suggest.paths_or_their_folder([violation.path for violation in group])
        first, hints = group[0], []
        if isinstance(refusal, StagingRefused | CommitRefused | WouldHideEdits):
            if not self.can_commit_lines:
                operation = working_tree.operation_in_progress(self._checkout)
                purpose = f"Lines can be committed alone once the {operation} has ended. To see it"
                return [Hint(purpose, self.suggest.git("status"))]
            hints.append(Hint("To commit your own lines alone", taskfence("commit", "-m", BLANK)))
        elif (
            isinstance(refusal, CommandRefused) and first.reason == ownership.DESTROYS_FOREIGN_WORK
        ):
            hints.append(undo_hint(paths))
        elif first.must_wait and not isinstance(refusal, WouldDestroy):
            purpose = "To wait until it may be edited"
            if any(each.act not in acts.HELD_BRIEFLY for each in group):
                purpose = (
                    "Waiting will not let this pass while that work is uncommitted. "
                    "To wait until an edit tool may change it, or `take` works"
                )
            hints.append(Hint(purpose, taskfence("wait", *paths)))
        if isinstance(refusal, WouldHideEdits | TakeRefused):
            return hints
        if first.reason == ownership.WRONG_WORKTREE:
            return [*hints, Hint("If you were asked to work there", taskfence("take", *paths))]
        if isinstance(refusal, StagingRefused | CommitRefused) and first.author:
            if first.author.state == WORKING:
                return hints
            named = paths if first.author.is_unsure else ()  # Else those changes are left out.
            theirs = taskfence("commit", "--of", first.author.handle, *named, "-m", BLANK)
            return [*hints, Hint("If you were asked to commit theirs too", theirs)]
        return [*hints, take_hint(paths)]

    def _ways_out(self, group: list[Violation], refusal: PathsRefused) -> list[Hint]:
        violation, reason = group[0], group[0].reason
        if violation.yields_to_take:
            return self._wait_or_take(group, refusal)
        if reason not in ownership.REASONS:
            return []
        if reason == ownership.SKILL_READ_ONLY:
            return [Hint("When that skill's job is done", taskfence("skill", "done"))]
        path = self.suggest.path(violation.path)
        if reason == ownership.SHARED_ARTIFACT and self._actor.is_integrator:
            return [Hint("To end the loan", taskfence("lend", path, "--end"))]
        if violation.is_misplaced(self._actor):
            home = self._own_copy(violation.task, violation.path)
            if not isinstance(refusal, WouldMoveHead):
                return [home]
            rule = f"It is for {self._board.integrator} to merge a task."
            if (holding := self._board.holding(violation.task)) and holding.is_delivered:
                return [Hint(f"{rule} {home.purpose}", *home.commands)]
            deliver = taskfence("deliver", violation.task)
            return [Hint(f"{rule} To hand in its commits", deliver), home]
        if apart := self._to_work_apart(violation):
            return [apart]
        whom = violation.owner or self._board.integrator
        request = Hint(f"To ask {whom} for this change", taskfence("request", path, "--why", BLANK))
        conversations = Conversations.of(self._checkout, self._board.stale_after)
        if (holding := self._board.holding(violation.task)) and conversations.has_left(whom):
            return self._to_go_on_with(holding)
        if reason == ownership.SHARED_ARTIFACT and not violation.task:
            purpose = (
                "Or attach the change as a diff, which is applied when your task is integrated. "
                "A rule under [merge] in project.toml would let every task write this file"
            )
            return [request, Hint(purpose, (*request.commands[0], "--patch", BLANK))]
        if reason == ownership.WRONG_WORKTREE and (task := self._own_task_with_worktree()):
            return [self._own_copy(task, violation.path), request]
        return [request]

    def _to_go_on_with(self, holding: Holding) -> list[Hint]:
        """A delivery lapses with a new owner, so that is for the integrator to decide."""
        from taskfence.core.lifecycle import Asker  # Slow to load, and few denials get here.
        from taskfence.store.staleness import Staleness
        from taskfence.store.state import State

        actor, claim, state = self._actor, taskfence("claim", holding.task), State(self._checkout)
        asker = Asker(actor.name, actor.is_integrator, actor.is_agent)
        purpose = "The conversation that claimed it has ended. To go on with its task"
        if Staleness(state).may_take_over(state.task(holding.task), asker):
            return [Hint(purpose, (*claim, "--take-over"))]
        heir = actor.name or (generated_name(actor.conversation) if actor.conversation else BLANK)
        offer = taskfence("handover", holding.task, "--to", heir)
        return [Hint(f"{purpose}, ask {self._board.integrator} to run", offer), Hint("Then", claim)]

    def _to_work_apart(self, violation: Violation) -> Hint | None:
        """A file of `[merge]` is refused to a task only outside a worktree."""
        tasks = self._board.tasks_of(self._actor.name)
        if self._checkout.name or not tasks or not self._board.merge_rule(violation.path):
            return None
        purpose = "Any task may change this file in its own worktree. To get yours"
        return Hint(purpose, taskfence("start", tasks[0]))

    def _for_mistaken_identity(self, violation: Violation) -> list[Hint]:
        """For an actor with no task, who may be the rightful writer under another name."""
        actor, owner = self._actor, violation.owner or self._board.integrator
        if self._board.tasks_of(actor.name) or actor.is_integrator or actor.owns(owner):
            return []
        if not actor.is_agent:
            name = Hint(f"If you are {owner}", self.suggest.setting("taskfence.owner", owner))
            return [] if actor.name else [name]
        hints = [] if actor.name else [Hint("To see what you can claim", taskfence("brief"))]
        return [*hints, grant_hint(actor, owner)] if actor.conversation else hints

    def _own_task_with_worktree(self) -> str:
        holdings = self._board.holdings_of(self._actor.name)
        housed = (each.task for each in holdings if self._checkout.has_worktree(each.worktree))
        return next(housed, "")

    def _own_copy(self, task: str, path: str) -> Hint:
        holding = self._board.holding(task)
        if not holding or not (worktree := self._checkout.worktree(holding.worktree)):
            return Hint("To give the task its worktree", taskfence("start", task))
        copy, go = os.path.normpath(f"{worktree.root}/{path}"), ("cd", worktree.root)
        if copy == worktree.root or not os.path.lexists(copy):
            return Hint("To work in your worktree", go)
        return Hint(f"Your copy is {printable(copy)}. To work there", go)


def undo_hint(paths: Sequence[str]) -> Hint:
    return Hint("To take out your own lines alone", taskfence("undo", *paths))


def take_hint(paths: Sequence[str]) -> Hint:
    purpose = "Only if your person asked you to destroy that work (saved first, unless too large)"
    return Hint(purpose, taskfence("take", *paths))


def grant_hint(actor: Actor, name: str) -> Hint:
    purpose = f"If this conversation is meant to be {name}, a person can run, in a terminal"
    return Hint(purpose, taskfence("grant", actor.conversation, name))
