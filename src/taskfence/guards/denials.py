"""Refusals in words: what was refused, whose it is, and a command that gets the reader unstuck."""

from __future__ import annotations

import os

from taskfence.core import ownership
from taskfence.core.errors import Refused, broken_contracts
from taskfence.core.text import command, counted, listed, printable, step
from taskfence.repo import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.board import Board
    from taskfence.core.ownership import Violation
    from taskfence.repo.checkout import Checkout

_MOST_GROUPS = 4
_MOST_ARGUMENTS = 30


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
        self._checkout = checkout
        self._board = board
        self._actor = actor
        self._violations = violations
        self._here = os.path.realpath(here) if here else checkout.root

    def of_write(self, verb: str, outcome: str) -> Refused:
        return self.refusal(f"refused to {verb} {self._subject()}; {outcome}.")

    def of_commit(self, staged: Sequence[str], merging: Sequence[str]) -> Refused:
        refused = {violation.path for violation in self._violations}
        own = [path for path in staged if path not in refused]
        steps = []
        if merging:
            steps.append(
                step(
                    "To start the merge again, without what you changed in it", "git merge --abort"
                )
            )
        elif own and self._violations[0].reason in _OWNERSHIP_REASONS:
            commit = 'git commit -m "..." ' + self.pathspecs(own)
            steps.append(step("To commit your own paths alone", commit))
        headline = f"refused to commit {self._subject()}; your index and files are unchanged."
        return self.refusal(headline, *steps)

    def of_branch(self, action: str, fork: str) -> Refused:
        paths = self.pathspecs([violation.path for violation in self._violations])
        undo = step(
            "To take this out of the branch (its history keeps your version), in its checkout",
            f"git restore --source={fork[:12]} --staged --worktree {paths}",
            f'git commit -m "Leave others\' paths as they were" {paths}',
        )
        return self.refusal(f"refused to {action}, which changes {self._subject()}.", undo)

    def refusal(self, headline: str, *steps: str, reason: str = "") -> Refused:
        """`reason` is the code of a rule that builds on the violations, if there is one."""
        if any(violation.reason == ownership.CONTRACT_BROKEN for violation in self._violations):
            raise broken_contracts(self._board.problems)
        groups = self._groups()
        lines = [headline]
        for group in groups[:_MOST_GROUPS]:
            paths = listed([violation.path for violation in group])
            whose = self._whose(group[0])
            lines.append(whose if len(self._violations) == 1 else f"- {paths}: {whose}")
        if len(groups) > _MOST_GROUPS:
            lines.append(f"- {counted(sum(map(len, groups[_MOST_GROUPS:])), 'more path')}.")
        ways_out = (self._way_out(group[0]) for group in groups[:_MOST_GROUPS])
        lines += [*self._standing(), *steps, *dict.fromkeys(ways_out), *self._mistaken_identity()]
        reasons = (
            [reason] if reason else list(dict.fromkeys(each.reason for each in self._violations))
        )
        lines.append(f"[{', '.join(reasons)}]")
        return Refused(
            "\n".join(filter(None, lines)),
            *reasons,
            actor=self._actor.name or None,
            violations=[violation.as_json() for violation in self._violations],
        )

    def pathspecs(self, paths: Sequence[str]) -> str:
        """Git arguments that name exactly these paths."""
        if len(paths) > _MOST_ARGUMENTS:
            content = b"".join(os.fsencode(f":(top,literal){path}\0") for path in paths)
            file = self._checkout.local(f"pathspecs/{storage.digest(content):x}")
            if storage.write(file, content):
                return command("--pathspec-file-nul", f"--pathspec-from-file={file}")
        names = (os.path.relpath(f"{self._checkout.root}/{path}", self._here) for path in paths)
        return command("--", *(f":(literal){name}" if _is_magic(name) else name for name in names))

    def _subject(self) -> str:
        first, *others = self._violations
        return counted(len(self._violations), "path") if others else printable(first.path)

    def _groups(self) -> list[list[Violation]]:
        groups: dict[tuple[str, str, str], list[Violation]] = {}
        for violation in self._violations:
            groups.setdefault((violation.reason, violation.task, violation.rule), []).append(
                violation
            )
        return list(groups.values())

    def _whose(self, violation: Violation) -> str:
        sentence = _WHOSE.get(violation.reason, "{rule}")
        if violation.reason == ownership.SHARED_ARTIFACT and violation.task:
            sentence = "It is a shared artifact, lent to task {task} (owner {owner})."
        elif self._is_misplaced(violation):
            sentence = "Task {task} is written in its own worktree, and this is outside it."
        text = sentence.format(task=violation.task, owner=violation.owner, rule=violation.rule)
        holding = self._board.holding(violation.task)
        if holding and self._actor.owns(holding.former[0]) and not self._actor.owns(holding.owner):
            text += f" That task was yours until it was {holding.former[1]}."
        return printable(text)

    def _standing(self) -> list[str]:
        actor = self._actor
        tasks = self._board.tasks_of(actor.name)
        if len(tasks) > 1:
            return [f"You are {actor.name}, and your tasks are {listed(tasks)}."]
        if tasks and (holding := self._board.holding(tasks[0])):
            blocked = self._violations[0].reason == ownership.SKILL_READ_ONLY
            return (
                []
                if blocked
                else [f"Your task, {holding.task}, can keep working in {listed(holding.paths)}."]
            )
        if actor.name:
            return [f"You are {actor.name}, and hold no task."]
        if actor.is_agent:
            return [
                step(
                    "This conversation holds no task. To see what you can claim", "taskfence brief"
                )
            ]
        return ["taskfence does not know who you are, so you own nothing."]

    def _way_out(self, violation: Violation) -> str:
        if violation.reason == ownership.SKILL_READ_ONLY:
            return step("When that skill's job is done", "taskfence skill done")
        if violation.reason not in _OWNERSHIP_REASONS:
            return "Correct the contract, stage it, and commit again."
        if self._is_misplaced(violation):
            return self._right_place(violation.task, violation.path)
        for task in (
            self._board.tasks_of(self._actor.name)
            if violation.reason == ownership.WRONG_WORKTREE
            else ()
        ):
            holding = self._board.holding(task)
            if holding and self._checkout.has_worktree(holding.worktree):
                return self._right_place(task, violation.path) + "\n" + self._request(violation)
        if violation.reason == ownership.SHARED_ARTIFACT and self._actor.is_integrator:
            return step(
                "To end the loan",
                command("taskfence", "lend", self._argument(violation.path), "--end"),
            )
        return self._request(violation)

    def _request(self, violation: Violation) -> str:
        request = command("taskfence", "request", self._argument(violation.path))
        return step(
            f"To ask {violation.owner or self._board.integrator} for this change",
            f'{request} --why "..."',
        )

    def _right_place(self, task: str, path: str) -> str:
        holding = self._board.holding(task)
        if not holding or not (worktree := self._checkout.worktree(holding.worktree)):
            return step("To give the task its worktree", command("taskfence", "start", task))
        right_path = printable(f"{worktree.root}/{path}")
        return step(f"Your copy is {right_path}. To work there", command("cd", worktree.root))

    def _mistaken_identity(self) -> list[str]:
        actor, owner = self._actor, self._violations[0].owner or self._board.integrator
        if self._board.tasks_of(actor.name) or actor.is_integrator:
            return []
        if actor.conversation:
            purpose = (
                f"If this conversation is meant to be {owner}, a person can run, in a terminal"
            )
            return [step(purpose, command("taskfence", "grant", actor.conversation, owner))]
        if not actor.name and not actor.is_agent:
            return [step(f"If you are {owner}", command("git", "config", "taskfence.owner", owner))]
        return []

    def _is_misplaced(self, violation: Violation) -> bool:
        return violation.reason == ownership.WRONG_WORKTREE and self._actor.owns(violation.owner)

    def _argument(self, path: str) -> str:
        absolute = f"{self._checkout.root}/{path}"
        if not (self._here + "/").startswith(self._checkout.root + "/"):
            return absolute
        relative = os.path.relpath(absolute, self._here)
        return f"./{relative}" if relative.startswith("-") else relative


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
_OWNERSHIP_REASONS = tuple(_WHOSE)


def _is_magic(pathspec: str) -> bool:
    return pathspec.startswith(":") or any(char in pathspec for char in "*?[\\")
