"""Whose a commit or a stash is, and whether moving a branch would drop somebody else's."""

from __future__ import annotations

from taskfence.core.authorship import is_stranger
from taskfence.core.ownership import Fence
from taskfence.git import commits, objects, refs, working_tree
from taskfence.git.checkout import checkout_at
from taskfence.store.conversations import calls

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.hints import Hint
    from taskfence.core.ownership import Violation
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.conversations.calls import Call


def made_during(guarded: GuardedCheckout, call: Call) -> list[str]:
    """The commits and stashes that a call has made so far."""
    checkout, made = guarded.checkout, []
    if calls.COMMIT in call.commands or calls.is_used(checkout, call):
        for root, (bookmark, *_) in call.starts.items():
            made += commits.made_since(place, bookmark) if (place := checkout_at(root)) else []
    if made:
        made = _own_among(guarded, call, made)
    if call.stashes is not None:
        new = [each for each in working_tree.stashes(checkout.git) if each not in call.stashes]
        made += _unattributed(guarded, new)
    return made


def _own_among(guarded: GuardedCheckout, call: Call, made: list[str]) -> list[str]:
    """Others commit in the same checkout meanwhile. What each was seen to take tells them apart."""
    made, expected = _unattributed(guarded, made), set(call.committing)
    changed = commits.paths_of(guarded.checkout.git, made) if expected else {}
    if matching := [each for each in made if expected.intersection(changed.get(each, ()))]:
        return matching
    rivals = (
        other.id != call.id and calls.COMMIT in other.commands and other.starts.keys() & call.starts
        for other in calls.in_flight(guarded.checkout)
    )
    return [] if any(rivals) else made


def _unattributed(guarded: GuardedCheckout, made: list[str]) -> list[str]:
    known = {each for record in guarded.conversations.listed() for each in record.commits}
    return [each for each in made if each not in known]


class History:
    """The history rules, for one conversation. Each `protect_` method raises `Refused`."""

    def __init__(self, guarded: GuardedCheckout, actor: Actor, here: str = "") -> None:
        self._guarded = guarded
        self._git = guarded.checkout.git
        self._actor = actor
        self._here = here
        conversations = guarded.conversations
        live = {record.id: conversations.as_author(record) for record in conversations.live()}
        self.makers: dict[str, Author] = {
            commit: live[record.id] for record in conversations.live() for commit in record.commits
        }
        for call in calls.in_flight(guarded.checkout):
            if call.conversation in live:
                self.makers |= dict.fromkeys(made_during(guarded, call), live[call.conversation])

    @property
    def has_others(self) -> bool:
        """Whether any commit at all can be another's."""
        strangers = (is_stranger(self._actor, maker) for maker in self.makers.values())
        return self._guarded.board.has_claims or any(strangers)

    def protect_from_amend(self, commit: str) -> None:
        from taskfence.core.hints import Hint
        from taskfence.core.text import BLANK

        hint = Hint("To make a commit of your own instead", self._git_argv("commit", "-m", BLANK))
        self._protect("amend", [commit], hint, at_home=self._is_at_home())

    def protect_from_drop(self, tip: str, holders: Collection[str], is_current: bool) -> None:
        """`holders` are the commits that branches will point to afterwards."""
        from taskfence.core.hints import Hint
        from taskfence.git.history import is_merged

        dropped, trunk = commits.only_in(self._git, tip, holders), self._guarded.cache.trunk
        is_squashed = dropped and trunk != tip and trunk in holders
        if dropped and not (is_squashed and is_merged(self._git, trunk, tip)):
            keep = self._git_argv("branch", f"kept/{tip[:8]}", tip[:12])
            hint = Hint("If it must leave this branch, first keep it on one of its own", keep)
            self._protect("drop", dropped, hint, at_home=is_current and self._is_at_home())

    def protect_from_push(self, remote: str, branch: str, old: str, new: str) -> None:
        """`new` is empty when the push deletes the branch."""
        from taskfence.core.hints import Hint
        from taskfence.git.history import is_merged

        is_trunk = branch == self._guarded.cache.branch
        trunk = objects.commit_id(self._git, f"{refs.REMOTES}{remote}/{self._guarded.cache.branch}")
        dropped = commits.only_in(self._git, old, [new] if new else [])
        if dropped and trunk and not is_trunk:  # What has landed there is not at stake.
            unmerged = (
                [] if is_merged(self._git, trunk, old) else commits.only_in(self._git, old, [trunk])
            )
            dropped = [commit for commit in dropped if commit in unmerged]
        pull = self._git_argv("pull", "--no-rebase", "--no-edit", remote, branch)
        hint = Hint("To keep it, bring it in and push without force", pull) if new else None
        own_only = is_trunk and not self._is_named_integrator()
        self._protect("push" if new or is_trunk else "delete", dropped, hint, own_only=own_only)

    def protect_unseen(self, remote: str, branch: str, old: str) -> None:
        """A forced push over commits that this clone has never fetched."""
        from taskfence.core.hints import Hint
        from taskfence.core.reasons.writes import WouldDropCommit
        from taskfence.messages.refusals import refused

        holding = self._guarded.board.branch_holder(branch)
        is_anothers = holding and holding.holds and not self._actor.owns(holding.owner)
        is_trunk = branch == self._guarded.cache.branch
        if is_anothers or (is_trunk and not self._is_named_integrator()):
            fetch = Hint("To see it", self._git_argv("fetch", remote, branch))
            raise refused(WouldDropCommit("push", old, "", None), fetch)

    def _protect(
        self,
        how: str,
        at_stake: Sequence[str],
        hint: Hint | None,
        at_home: bool = False,
        own_only: bool = False,
    ) -> None:
        board, makers = self._guarded.board, self._makers_of(at_stake)
        fence = Fence(board, self._actor)
        changed = commits.paths_of(self._git, at_stake)
        for commit in at_stake:
            maker = makers.get(commit)
            # With no claim, or in its own worktree, a commit's paths do not make it another's.
            paths = changed.get(commit, []) if maker or (board.has_claims and not at_home) else []
            found: list[Violation] = fence.verdict_on_commit(maker, paths)
            if found or (own_only and maker is None):
                from taskfence.core.reasons.writes import WouldDropCommit
                from taskfence.messages.refusals import refused

                subject = commits.subject_of(self._git, commit)
                raise refused(WouldDropCommit(how, commit, subject, next(iter(found), None)), hint)

    def _makers_of(self, wanted: Sequence[str]) -> dict[str, Author]:
        """A commit stays its maker's when somebody rebases it."""
        unknown = [commit for commit in wanted if commit not in self.makers]
        if not unknown or not self.makers:
            return self.makers
        changes = commits.patch_ids(self._git, [*unknown, *self.makers])
        by_change = {changes[each]: maker for each, maker in self.makers.items() if each in changes}
        rebased = {
            each: by_change[changes[each]] for each in unknown if changes.get(each) in by_change
        }
        return self.makers | rebased

    def _is_at_home(self) -> bool:
        host = self._guarded.board.worktree_holder(self._guarded.checkout.name)
        return host is not None and self._actor.owns(host.owner)

    def _is_named_integrator(self) -> bool:
        """By `TASKFENCE_OWNER` or by `grant`, and not merely for want of anybody else."""
        session = self._actor.conversation.partition("/")[0]
        record = self._guarded.conversations.get(session)
        is_borrowed = record is not None and record.borrows_its_name
        return self._actor.owns(self._guarded.board.integrator) and not is_borrowed

    def _git_argv(self, *arguments: str) -> tuple[str, ...]:
        from taskfence.git.suggestions import Suggestions

        checkout = self._guarded.checkout
        return Suggestions(checkout, self._here or checkout.root).git(*arguments)
