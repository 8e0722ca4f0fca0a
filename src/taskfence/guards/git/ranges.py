"""Judging a branch: all that it changes since it left its base, under the base's contracts."""

import os
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from taskfence.clients import policy_files
from taskfence.core.actor import Actor, named
from taskfence.core.board import Board
from taskfence.core.compiling import compile_board
from taskfence.core.hints import Hint
from taskfence.core.ownership import Fence, Violation
from taskfence.core.reasons.writes import BranchRefused
from taskfence.core.tasks import INTEGRATION_SUBJECT, TASK_TRAILER, Task
from taskfence.core.variables import OWNER_VARIABLE
from taskfence.errors import Refused, TaskfenceError
from taskfence.git import commits, history, objects, refs, working_tree
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.guards.denials import Denial
from taskfence.guards.git.changes import TreeChange
from taskfence.guards.git.contract_check import judge_contracts
from taskfence.guards.git.task_commits import Foundation, branch_refs, task_of_branch
from taskfence.store.record import forced
from taskfence.store.record.conversations import Conversations
from taskfence.store.sources import Sources
from taskfence.store.state import State

_CI_BRANCH_VARIABLES = (
    "GITHUB_HEAD_REF",
    "GITHUB_REF_NAME",
    "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME",
    "CI_COMMIT_REF_NAME",
    "CI_COMMIT_BRANCH",
    "BITBUCKET_BRANCH",
    "BUILDKITE_BRANCH",
    "CIRCLE_BRANCH",
    "SYSTEM_PULLREQUEST_SOURCEBRANCH",
    "BUILD_SOURCEBRANCH",
    "CHANGE_BRANCH",
    "BRANCH_NAME",
)


@dataclass(frozen=True)
class Judgement:
    """`strangers` are the e-mail addresses of authors whom nothing gave a role."""

    board: Board
    actor: Actor
    violations: list[Violation]
    strangers: Sequence[str] = ()
    built_on: Sequence[str] = ()

    def only(self, paths: Container[str]) -> "Judgement":
        return replace(self, violations=[each for each in self.violations if each.path in paths])


class _Delivery(NamedTuple):
    owner: Actor
    tip: str
    paths: list[str]


class Branch:
    def __init__(self, state: State, base: str, tip: str) -> None:
        self._state, self._base = state, base
        # Where the local and remote integration branches have diverged, it may build on either.
        self._bases = state.sources.trunk_tips if base == state.trunk else (base,)
        self.fork = objects.merge_base(state.git, tip, *self._bases)
        if not self.fork:
            cause = f"{base[:12]} and {tip[:12]} have no commit in common here."
            raise TaskfenceError(cause, objects.fetch_advice(state.git))
        self._change = TreeChange(state.git, self.fork, tip, lambda: [base])
        self.paths = self._change.paths()

    def narrow_to_changes_since(self, commit: str) -> None:
        changed = set(objects.changed_paths(self._state.git, commit, self._change.new))
        self.paths = [path for path in self.paths if path in changed]

    def judge_as(self, actor: Actor) -> Judgement:
        return self._judge(self._state.board, actor, {actor: self.paths})

    def judge_as_task(self, task: Task) -> Judgement:
        board = self._state.board
        if task.state == "open":
            # Its claim may be in a ledger that this clone lacks, as in CI.
            task = task.replace(owner=task.branch.lower(), state="claimed")
            board = _board_with(self._state, task)
        actor = named(board, task.owner)
        foundation = Foundation(self._state, task, self._change.new)
        if not foundation.commits:
            judgement = self._judge(board, actor, {actor: self.paths})
            return self._without_merged(judgement) if task.terms.depends_on else judgement
        change = self._change_since(foundation)
        judgement = self._judge(board, actor, {actor: change.paths()}, change)
        return replace(judgement, built_on=foundation.commits)

    def own_work(self, task: Task) -> tuple[str, list[str]]:
        """The commit after which the task's own begin, and the paths that those change."""
        foundation = Foundation(self._state, task, self._change.new)
        if not foundation.commits:
            return self.fork, self.paths
        change = self._change_since(foundation)
        paths = change.paths()
        restored = change.as_on_trunk(paths)
        return foundation.commits[0], [path for path in paths if path not in restored]

    def judge_by_authors(self, otherwise: Actor) -> Judgement:
        """Each path as every author who changed it: their role in `people`, or else `otherwise`."""
        board = self._state.board
        shares: dict[Actor, list[str]] = {}
        strangers = []
        deliveries = list(self._deliveries(otherwise))
        for owner, _, paths in deliveries:
            shares.setdefault(owner, []).extend(paths)
        for email, paths in self._paths_by_author(deliveries).items():
            role = board.role_of(email)
            shares.setdefault(named(board, role) if role else otherwise, []).extend(paths)
            if not role and not otherwise.name:
                strangers.append(email)
        names = sorted({author.name for author in shares if author.name})
        actor = named(board, ", ".join(names)) if names else otherwise
        return replace(self._judge(board, actor, shares), strangers=strangers)

    def judge_without_a_name(self, otherwise: Actor) -> Judgement:
        """By its authors, unless its commits show it to be a task's branch that was renamed."""
        by_authors = self.judge_by_authors(otherwise)
        as_tasks = map(self.judge_as_task, self._likely_tasks(by_authors.violations))
        return next((each for each in as_tasks if not each.violations), by_authors)

    def without_forced(self, judgement: Judgement) -> Judgement:
        """Leaves out what a person has forced past this clone's commit gate."""
        if not judgement.violations:
            return judgement
        files = history.files_at(self._state.git, self._change.new)
        paths = {each.path for each in judgement.violations}
        return judgement.only(
            paths - forced.among(Conversations.of(self._state.checkout), paths, files)
        )

    def refusal(self, judgement: Judgement, action: str, here: str = "") -> Refused:
        """`here` is the folder in which the reader will paste the commands."""
        checkout = self._state.checkout
        holder = working_tree.checkout_on(checkout, self._change.new)
        denial = Denial(
            holder or checkout,
            judgement.board,
            judgement.actor,
            judgement.violations,
            here or checkout.root,
        )
        undo = self._way_to_undo(denial, judgement, holder)
        return denial.refusal(BranchRefused(denial.verdict, action, judgement.strangers), undo)

    def _way_to_undo(self, denial: Denial, judgement: Judgement, holder: Checkout | None) -> Hint:
        checkout, suggest, paths = self._state.checkout, denial.suggest, denial.paths
        edited = [] if checkout.is_bare else working_tree.uncommitted_of(holder or checkout, paths)
        if edited:  # The commands below would destroy these edits, if a stash before them failed.
            purpose = "To be shown how to take this out, stash your edits there and try again"
            return Hint(purpose, suggest.stash(edited))
        is_elsewhere = not holder and not checkout.is_bare
        names = refs.branches_at(checkout.git, self._change.new, refs.HEADS) if is_elsewhere else []
        return Hint(
            "To take this out of the branch (its history keeps your version), with it checked out "
            "and any uncommitted edits to these paths stashed",
            *(suggest.git("switch", name) for name in names[:1]),
            *(
                suggest.restore(commit[:12], group)
                for commit, group in self._sources(paths, judgement.built_on).items()
            ),
            suggest.commit(paths, "Leave others' paths as they were"),
        )

    def _without_merged(self, judgement: Judgement) -> Judgement:
        """A prerequisite that was squashed and deleted leaves no trace of which commits were its.

        What shows is that merging the branch would not touch its files.
        """
        if not judgement.violations:
            return judgement
        git = self._state.git
        tree, conflicts = objects.merge_trees(git, self._base, self._change.new)
        touched = {*conflicts, *objects.changed_paths(git, self._base, tree)}
        return judgement.only(touched)

    def _change_since(self, foundation: Foundation) -> TreeChange:
        git = self._state.git

        def trunk_versions() -> list[str]:
            # Until that work lands, putting a path back as the trunk has it would undo the work.
            with_it = history.merged(git, self._base, foundation.commits)
            return [with_it, self._base] if foundation.has_landed() else [with_it]

        start = history.merged(git, self.fork, foundation.commits)
        return TreeChange(git, start, self._change.new, trunk_versions)

    def _sources(self, paths: list[str], built_on: Sequence[str]) -> dict[str, list[str]]:
        """The paths, by the commit that has them as they were before the branch's own work."""
        git, sources = self._state.git, dict.fromkeys(paths, self.fork)
        for commit in built_on:
            changed = objects.changed_paths(git, objects.merge_base(git, self.fork, commit), commit)
            sources |= dict.fromkeys(sources.keys() & changed, commit)
        return {
            commit: [path for path in paths if sources[path] == commit]
            for commit in sources.values()
        }

    def _likely_tasks(self, violations: list[Violation]) -> Iterator[Task]:
        if not violations:
            return
        state, tip = self._state, self._change.new
        in_trailers = history.trailer_values(state.git, tip, TASK_TRAILER, self._bases)
        for name in sorted(in_trailers.union(each.task for each in violations)):
            task = state.tasks.get(name)
            if task and not task.ended and (name in in_trailers or self._goes_on_from(task)):
                yield task

    def _goes_on_from(self, task: Task) -> bool:
        """Whether it holds what was pushed under the task's name, and nobody else's commit."""
        git, tip = self._state.git, self._change.new
        pushed = objects.commit_id(git, branch_refs(self._state, task)[1])
        if not pushed or not objects.is_ancestor(git, pushed, tip):
            return False
        before, now = (commits.paths_by_email(git, end, self._bases) for end in (pushed, tip))
        board = self._state.board
        roles = set(map(board.role_of, now)) - {"", board.integrator, task.owner}
        return before.keys() == now.keys() and not roles

    def _deliveries(self, otherwise: Actor) -> Iterator[_Delivery]:
        """What `integrate --to` merged is its tasks' owners' work, whoever's e-mail it has."""
        state, git, board = self._state, self._state.git, self._state.board
        for merge in history.merges_since(git, self._change.new, self._bases):
            role = board.role_of(merge.email)
            author = named(board, role) if role else otherwise
            if author.is_integrator and merge.subject.startswith(INTEGRATION_SUBJECT):
                task = state.tasks.get(merge.subject.removeprefix(INTEGRATION_SUBJECT))
                touched = commits.paths_by_email(git, merge.brought_in, [merge.before]).values()
                paths = set(objects.changed_paths(git, merge.before, merge.id)) & {*self.paths}
                yield _Delivery(
                    named(board, task.owner) if task and task.holds else author,
                    merge.brought_in,
                    sorted(paths & set().union(*touched)),
                )

    def _paths_by_author(self, deliveries: list[_Delivery]) -> dict[str, list[str]]:
        bases = [*self._bases, *(each.tip for each in deliveries)]
        touched = commits.paths_by_email(self._state.git, self._change.new, bases)
        # What no commit lists, as after an octopus merge, is the newest author's doing.
        newest = next(iter(touched), "")
        unlisted = set(self.paths).difference(
            *touched.values(), *(each.paths for each in deliveries)
        )
        touched.setdefault(newest, set()).update(unlisted)
        remaining = set(self.paths)
        shares = {email: sorted(paths & remaining) for email, paths in touched.items()}
        return {email: paths for email, paths in shares.items() if paths}

    def _judge(
        self,
        board: Board,
        actor: Actor,
        shares: dict[Actor, list[str]],
        change: TreeChange | None = None,
    ) -> Judgement:
        change = change or self._change
        found = {
            violation.path: violation
            for author, paths in shares.items()
            for violation in change.judge(Fence(board, author), paths)
        }
        written = sorted(set().union(*shares.values()))
        violations = list(found.values()) or judge_contracts(self._state, change, written)
        return Judgement(board, actor, violations)


def _board_with(state: State, task: Task) -> Board:
    table = compile_board(
        state.project,
        state.tasks | {task.id: task},
        state.records,
        fold_case=state.sources.fold_case,
        client_settings=policy_files(),
        problems=state.contracts.problems,
    )
    return Board(table.get)


def check_range(
    checkout: Checkout, span: str, caller: Actor | None, task_id: str = "", as_name: str = ""
) -> Judgement:
    """Raises `Refused`. `caller` answers for the branch when nothing else names its author."""
    base_name, tip_name = _ends(span)
    base, tip = (objects.require_commit(checkout.git, name) for name in (base_name, tip_name))
    state = State(checkout, Sources(checkout, base))
    branch = Branch(state, base, tip)
    launched_as = os.environ.get(OWNER_VARIABLE, "").strip()
    if task_id:
        if task_id not in state.tasks:
            state.sound()  # Its contract may be one that cannot be read.
        judgement = branch.judge_as_task(state.task(task_id))
    elif as_name:
        judgement = branch.judge_as(named(state.board, as_name))
    elif task := task_of_branch(state, *_branch_names(checkout.git, tip_name, tip)):
        judgement = branch.judge_as_task(task)
    elif launched_as:
        judgement = branch.judge_as(named(state.board, launched_as))
    elif caller and caller.is_agent:  # Its commits carry the e-mail of whoever launched it.
        judgement = branch.judge_as(caller)
    else:
        judgement = branch.judge_without_a_name(named(state.board, caller.name if caller else ""))
    if judgement.violations:
        raise branch.refusal(judgement, f"accept {span}", os.getcwd())
    return judgement


def _ends(span: str) -> tuple[str, str]:
    base, dots, tip = span.partition("..." if "..." in span else "..")
    if not base or not dots:
        raise TaskfenceError(f"{span} is not a range.", "Write BASE...HEAD, such as main...HEAD.")
    return base, tip or "HEAD"


def _branch_names(git: Git, revision: str, tip: str) -> list[str]:
    """What the branch at `tip` may be called. CI checks out a bare commit, and says so apart."""
    if ref := refs.full_name(git, revision):
        return [objects.branch_name(ref)]
    current = objects.current_branch(git)
    if current and tip == objects.commit_id(git, "HEAD"):
        return [current]
    return [os.environ.get(name, "").removeprefix("refs/heads/") for name in _CI_BRANCH_VARIABLES]
