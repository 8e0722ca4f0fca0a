"""Whose a commit or a stash is, and whether moving a branch would drop somebody else's."""

from __future__ import annotations

from taskfence.core import history as rules
from taskfence.git import commits, objects, reflog, refs
from taskfence.git.checkout import checkout_at
from taskfence.store.record.calls import COMMIT
from taskfence.store.record.conversations import MADE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.actor import Actor
    from taskfence.core.authorship import Author
    from taskfence.core.hints import Hint
    from taskfence.errors import Refused
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.calls import Call


def made_during(guarded: GuardedCheckout, call: Call) -> list[str]:
    """The commits and stashes that a call has made so far."""
    checkout, made = guarded.checkout, []
    if COMMIT in call.commands or call.is_used:
        for root, start in call.starts.items():
            made += reflog.made_since(place, start.bookmark) if (place := checkout_at(root)) else []
    if made:
        made = _own_among(guarded, call, made)
    if call.stashes is not None:
        new = [each for each in reflog.stashes(checkout) if each not in call.stashes]
        made += _unattributed(guarded, new)
    return made


def _own_among(guarded: GuardedCheckout, call: Call, made: list[str]) -> list[str]:
    """Others commit in the same checkout meanwhile. What each was seen to take tells them apart."""
    made, expected = _unattributed(guarded, made), set(call.committing)
    changed = commits.paths_of(guarded.checkout.git, made) if expected else {}
    if matching := [each for each in made if expected.intersection(changed.get(each, ()))]:
        return matching
    rivals = (
        other.id != call.id and COMMIT in other.commands and other.starts.keys() & call.starts
        for other in guarded.calls.in_shells()
    )
    return [] if any(rivals) else made


def _unattributed(guarded: GuardedCheckout, made: list[str]) -> list[str]:
    conversations = guarded.conversations
    known = set().union(*(conversations.recall(each.id, MADE) for each in conversations.recent()))
    return [each for each in made if each not in known]


class History:
    """Gathers facts for `core.history`. Each `protect_` method raises `Refused`."""

    def __init__(self, guarded: GuardedCheckout, actor: Actor, here: str = "") -> None:
        self._guarded = guarded
        self._git = guarded.checkout.git
        self._actor = actor
        self._here = here
        conversations = guarded.conversations
        live = {record.id: conversations.as_author(record) for record in conversations.live()}
        self.makers: dict[str, Author] = {
            commit: maker
            for each, maker in live.items()
            for commit in conversations.recall(each, MADE)
        }
        for call in guarded.calls.in_shells():
            if call.conversation in live:
                self.makers |= dict.fromkeys(made_during(guarded, call), live[call.conversation])

    @property
    def has_others(self) -> bool:
        return rules.may_be_anothers(self._guarded.board, self._actor, self.makers.values())

    def protect_from_amend(self, commit: str) -> None:
        from taskfence.core.hints import Hint
        from taskfence.core.text import BLANK

        hint = Hint("To make a commit of your own instead", self._git_argv("commit", "-m", BLANK))
        self._protect_locally("amend", [commit], hint, is_current=True)

    def protect_from_drop(self, tip: str, holders: Collection[str], is_current: bool) -> None:
        """`holders` are the commits that branches will point to afterwards."""
        from taskfence.core.hints import Hint
        from taskfence.git.history import is_merged

        dropped, trunk = commits.only_in(self._git, tip, holders), self._guarded.cache.trunk
        is_squashed = dropped and trunk != tip and trunk in holders
        if dropped and not (is_squashed and is_merged(self._git, trunk, tip)):
            keep = self._git_argv("branch", f"kept/{tip[:8]}", tip[:12])
            hint = Hint("If it must leave this branch, first keep it on one of its own", keep)
            self._protect_locally("drop", dropped, hint, is_current)

    def protect_from_push(self, remote: str, branch: str, old: str, new: str) -> None:
        """`new` is empty when the push deletes the branch."""
        from taskfence.core.hints import Hint

        push = self._forced_push(remote, branch, old, new)
        board, borrows = self._guarded.board, self._borrows_its_name()
        if not (objection := rules.objection_to_push(board, self._actor, push, borrows)):
            return
        if push.unseen:
            fetch = Hint("To see it", self._git_argv("fetch", remote, branch))
            raise self._refusal("push", objection, fetch, is_here=False)
        pull = self._git_argv("pull", "--no-rebase", "--no-edit", remote, branch)
        hint = Hint("To keep it, bring it in and push without force", pull) if new else None
        raise self._refusal("push" if new or push.is_trunk else "delete", objection, hint)

    def _forced_push(self, remote: str, branch: str, old: str, new: str) -> rules.ForcedPush:
        from taskfence.git.history import is_merged

        git, trunk_name = self._git, self._guarded.cache.branch
        push = rules.ForcedPush(branch, is_trunk=branch == trunk_name)
        if not objects.commit_id(git, old):
            return push.replace(unseen=old)
        dropped, landed = commits.only_in(git, old, [new] if new else []), set()
        if dropped and (trunk := objects.commit_id(git, f"{refs.REMOTES}{remote}/{trunk_name}")):
            unmerged = [] if is_merged(git, trunk, old) else commits.only_in(git, old, [trunk])
            landed = set(dropped).difference(unmerged)
        return push.replace(dropped=self._described(dropped), landed=landed)

    def _protect_locally(self, how: str, ids: Sequence[str], hint: Hint, is_current: bool) -> None:
        board, at_stake = self._guarded.board, self._described(ids)
        worktree = self._guarded.checkout.name if is_current else ""
        if objection := rules.objection_to_dropping(board, self._actor, at_stake, worktree):
            raise self._refusal(how, objection, hint)

    def _described(self, ids: Sequence[str]) -> list[rules.Commit]:
        makers, changed = self._makers_of(ids), commits.paths_of(self._git, ids)
        return [rules.Commit(each, changed.get(each, ()), makers.get(each)) for each in ids]

    def _refusal(
        self, how: str, objection: rules.Objection, hint: Hint | None, is_here: bool = True
    ) -> Refused:
        from taskfence.core.reasons.writes import WouldDropCommit
        from taskfence.errors import refused

        subject = commits.subject_of(self._git, objection.commit) if is_here else ""
        return refused(WouldDropCommit(how, objection.commit, subject, objection.violation), hint)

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

    def _borrows_its_name(self) -> bool:
        session = self._actor.conversation.partition("/")[0]
        record = self._guarded.conversations.get(session)
        return record is not None and record.borrows_its_name

    def _git_argv(self, *arguments: str) -> tuple[str, ...]:
        from taskfence.git.suggestions import Suggestions

        checkout = self._guarded.checkout
        return Suggestions(checkout, self._here or checkout.root).git(*arguments)
