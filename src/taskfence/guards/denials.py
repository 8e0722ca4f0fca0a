"""Refusals in words: what was refused, whose it is, and a command that gets the reader unstuck."""

from collections import defaultdict
from collections.abc import Sequence

from taskfence.core import ownership
from taskfence.core.actor import Actor
from taskfence.core.board import Board
from taskfence.core.ownership import Violation
from taskfence.core.text import command, counted, listed, printable, step
from taskfence.errors import Refused, broken_contracts
from taskfence.git.checkout import Checkout
from taskfence.guards.remedies import Remedies, is_misplaced
from taskfence.guards.spelling import Spelling

_MOST_GROUPS = 4
_WHOSE = {
    ownership.POLICY_FILE: "It is a policy file, which only the integrator ({owner}) changes.",
    ownership.WRONG_WORKTREE: "It is in the worktree of task {task} (owner {owner}).",
    ownership.SHARED_ARTIFACT: "It is a shared artifact, which the integrator ({owner}) writes.",
    ownership.OWNERSHIP_CONFLICT: (
        "Task {task} (owner {owner}) and another owner's both claim it; nobody writes it until "
        "the integrator settles that."
    ),
    ownership.OWNED_BY_OTHER: "It belongs to task {task} (owner {owner}), which claims {rule}.",
    ownership.OUTSIDE_CLAIM: "No task claims it, and here only the integrator writes such paths.",
    ownership.SKILL_READ_ONLY: "You have selected the read-only skill {rule}.",
}
_LENT = "It is a shared artifact, lent to task {task} (owner {owner})."
_MISPLACED = "Task {task} is written in its own worktree, and this is outside it."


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
        self._board = board
        self._actor = actor
        self._violations = violations
        self.spelling = Spelling(checkout, here or checkout.root)
        self._remedies = Remedies(checkout, board, actor, self.spelling)

    def of_write(self, verb: str, outcome: str) -> Refused:
        return self.refusal(f"refused to {verb} {self._subject()}; {outcome}.")

    def of_commit(self, staged: Sequence[str], merging: Sequence[str]) -> Refused:
        headline = f"refused to commit {self._subject()}; your index and files are unchanged."
        if merging:
            purpose = "To give up this merge, and what you changed in it"
            return self.refusal(headline, step(purpose, "git merge --abort"))
        refused = {violation.path for violation in self._violations}
        own = [path for path in staged if path not in refused]
        if not own or self._violations[0].reason not in ownership.REASONS:
            return self.refusal(headline)
        commit = self.spelling.git('commit -m "..."', own)
        return self.refusal(headline, step("To commit your own paths alone", commit))

    def of_branch(self, action: str, fork: str, switch_to: str = "") -> Refused:
        """`switch_to` names the branch if no checkout has it."""
        paths = [violation.path for violation in self._violations]
        undo = step(
            "To take this out of the branch (its history keeps your version), with it checked out",
            *([command("git", "switch", switch_to)] if switch_to else []),
            self.spelling.git(f"restore --source={fork[:12]} --staged --worktree", paths),
            self.spelling.git('commit -m "Leave others\' paths as they were"', paths),
        )
        headline = f"refused to {action}, which changes {self._subject()}."
        # Who made a branch does not depend on who reads this, perhaps in CI.
        return self._composed(headline, [undo, *self._ways_out()], self._reasons())

    def refusal(self, headline: str, *steps: str, reason: str = "") -> Refused:
        """`reason` is the code of a rule that builds on the violations, if there is one."""
        identity = self._remedies.for_mistaken_identity(self._violations[0])
        advice = [self._standing(), *steps, *self._ways_out(), identity]
        return self._composed(headline, advice, [reason] if reason else self._reasons())

    def _composed(self, headline: str, advice: list[str], reasons: list[str]) -> Refused:
        if ownership.CONTRACT_BROKEN in self._reasons():
            raise broken_contracts(self._board.problems)
        lines = [headline, *self._explanations(), *advice, f"[{', '.join(reasons)}]"]
        return Refused(
            "\n".join(filter(None, lines)),
            *reasons,
            actor=self._actor.name or None,
            violations=[violation.as_json() for violation in self._violations],
        )

    def _reasons(self) -> list[str]:
        return list(dict.fromkeys(violation.reason for violation in self._violations))

    def _subject(self) -> str:
        first, *others = self._violations
        return counted(len(self._violations), "path") if others else printable(first.path)

    def _groups(self) -> list[list[Violation]]:
        groups = defaultdict(list)
        for violation in self._violations:
            groups[violation.reason, violation.task, violation.rule].append(violation)
        return list(groups.values())

    def _explanations(self) -> list[str]:
        if len(self._violations) == 1:
            return [self._whose(self._violations[0])]
        groups = self._groups()
        lines = [
            f"- {listed([violation.path for violation in group])}: {self._whose(group[0])}"
            for group in groups[:_MOST_GROUPS]
        ]
        if unshown := sum(map(len, groups[_MOST_GROUPS:])):
            lines.append(f"- {counted(unshown, 'more path')}.")
        return lines

    def _ways_out(self) -> list[str]:
        shown = (group[0] for group in self._groups()[:_MOST_GROUPS])
        return list(dict.fromkeys(way for each in shown for way in self._remedies.ways_out(each)))

    def _whose(self, violation: Violation) -> str:
        sentence = _WHOSE.get(violation.reason, "{rule}")
        if violation.reason == ownership.SHARED_ARTIFACT and violation.task:
            sentence = _LENT
        elif is_misplaced(self._actor, violation):
            sentence = _MISPLACED
        text = sentence.format(task=violation.task, owner=violation.owner, rule=violation.rule)
        holding = self._board.holding(violation.task)
        if holding and self._actor.owns(holding.former[0]) and not self._actor.owns(holding.owner):
            text += f" That task was yours until it was {holding.former[1]}."
        return printable(text)

    def _standing(self) -> str:
        actor, reason = self._actor, self._violations[0].reason
        if reason == ownership.SKILL_READ_ONLY or reason not in ownership.REASONS:
            return ""
        tasks = self._board.tasks_of(actor.name)
        if len(tasks) > 1:
            return f"You are {actor.name}, and your tasks are {listed(tasks)}."
        if tasks and (holding := self._board.holding(tasks[0])):
            return f"Your task, {holding.task}, can keep working in {listed(holding.paths)}."
        if actor.is_integrator:
            return "You are the integrator, and that gives no right to another's paths."
        if actor.name:
            return f"You are {actor.name}, and hold no task."
        if actor.is_agent:
            purpose = "This conversation holds no task. To see what you can claim"
            return step(purpose, "taskfence brief")
        return "taskfence does not know who you are, so you own nothing."
