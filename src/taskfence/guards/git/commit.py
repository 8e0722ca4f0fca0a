"""The commit guard: may this actor commit what is in the index?"""

from __future__ import annotations

from taskfence.core import acts, layout
from taskfence.core.ownership import REASONS
from taskfence.git import operations
from taskfence.guards.git.changes import INDEX, TreeChange, trunk_versions

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.ownership import Violation
    from taskfence.errors import Refused
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.git.merges import Merge


class _Staged(TreeChange):
    def __init__(self, guarded: GuardedCheckout, git: Git) -> None:
        super().__init__(git, "HEAD", INDEX, lambda: trunk_versions(guarded))
        self._guarded = guarded

    def lines_at_stake(self, path: str, among: Sequence[str]) -> Mapping[str, Sequence[str]] | None:
        if not among:
            return {}
        from taskfence.guards import stakes

        return stakes.of_staged(self._guarded, self.git, path, among)


class PendingCommit:
    def __init__(
        self, guarded: GuardedCheckout, index_file: str = "", staged: Iterable[str] = ()
    ) -> None:
        """`staged` spares a question to git, if the caller knows the paths."""
        self._guarded = guarded
        git = guarded.checkout.git
        self._git = git.with_env(GIT_INDEX_FILE=index_file) if index_file else git
        self._change = _Staged(guarded, self._git)
        self.staged = list(staged) or self._change.paths()
        self.merging = operations.merge_heads(guarded.checkout)
        self._merge = self._merge_of(self.merging or operations.squashed_heads(guarded.checkout))

    def judge(self, actor: Actor, unstaged: Collection[str] = ()) -> list[Violation]:
        """`unstaged` are paths that a command line will add to the index before it commits."""
        violations, written = self._judge_index(actor)
        violations = [each for each in violations if each.path not in unstaged]
        violations += self._guarded.fence(actor).verdict_on(acts.COMMIT, unstaged)
        return violations or self._judge_contracts(written, unstaged)

    def protect_commits(self, actor: Actor, here: str) -> None:
        """Raises `Refused` if it would undo others' commits by accident."""
        if actor.is_agent and not self.merging:
            from taskfence.guards.git.undone_commits import UndoneCommits

            UndoneCommits(self._guarded, actor, self._git, (), here).check(self.staged)

    def warning(self, actor: Actor) -> str:
        """For a person whose commit holds lines of a conversation that is still at work."""
        writes = dict.fromkeys(self.staged, acts.COMMIT)
        if self.merging or not (found := self._guarded.fence(actor).warnings(writes, self._change)):
            return ""
        from taskfence.messages.notices import commit_warning

        return commit_warning(found)

    def refusal(
        self, actor: Actor, violations: list[Violation], here: str, unstaged: Collection[str] = ()
    ) -> Refused:
        """`here` is the folder in which the reader will paste its commands. The refused command
        would have staged `unstaged` itself."""
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import CommitRefused, MergeRefused

        if self._merge and (owner := self._merge.owner_behind(violations[0].path, actor)):
            denial = self._guarded.denial(owner, violations, here)
            purpose = "To give up this merge, and all that is staged with it"
            give_up = Hint(purpose, denial.suggest.git("reset", "--merge"))
            hint = give_up if self._merge.can_be_given_up(actor) else None
            return denial.refusal(MergeRefused(denial.verdict), hint)
        denial = self._guarded.denial(actor, violations, here)
        suggest, refused, hint = denial.suggest, set(denial.paths), None
        own = [path for path in self.staged if path not in refused]
        alone = "To commit your own paths alone"
        go_on = operations.way_to_continue(self._guarded.checkout) if own else ()
        if go_on or (self.merging and self._merge and self._merge.leaves_alone(refused)):
            add = [suggest.add(rest)] if (rest := sorted(set(unstaged) - refused)) else []
            end = suggest.git(*go_on or ("commit", "--no-edit"))
            hint = Hint(alone, *add, suggest.unstage(denial.paths), end)
        elif self.merging and self._merge:
            purpose = "To give up this merge, and what you changed in it"
            if self._merge.can_be_given_up(actor):
                hint = Hint(purpose, suggest.git("merge", "--abort"))
        elif own and (violations[0].reason in REASONS or not denial.can_commit_lines):
            hint = Hint(alone, suggest.commit(own))
        return denial.refusal(CommitRefused(denial.verdict, bool(go_on)), hint)

    def _merge_of(self, incoming: list[str]) -> Merge | None:
        if not incoming:
            return None
        from taskfence.guards.git.merges import Merge

        return Merge(self._guarded, self._git, incoming, self.staged)

    def _judge_index(self, actor: Actor) -> tuple[list[Violation], Collection[str]]:
        """The violations, and the paths that the commit writes."""
        if self._merge is None:
            return self._change.judge(self._guarded.fence(actor), self.staged), self.staged
        violations, written = self._merge.judge(actor), self._merge.written
        if self.merging:
            return violations, written
        # A squash records no second parent, so what it leaves out is not lost.
        staged = set(self.staged)
        return [each for each in violations if each.path in staged], written & staged

    def _judge_contracts(self, written: Iterable[str], on_disk: Collection[str]) -> list[Violation]:
        paths = [path for path in (*written, *on_disk) if layout.is_inside(path, layout.FOLDER)]
        if not paths:
            return []
        from taskfence.guards.git.contract_check import judge_contracts
        from taskfence.store.state import State

        return judge_contracts(State(self._guarded.checkout), self._change, paths, on_disk)


def pending_in_hook(guarded: GuardedCheckout) -> PendingCommit:
    return PendingCommit(guarded, operations.index_in_hook())
