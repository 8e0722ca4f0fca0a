"""Git commands in an agent's shell that would rewrite history, switch the branch under others, or
merge a delivery."""

from __future__ import annotations

from taskfence.core.history import (
    any_by_a_stranger,
    barred_deliveries,
    disturbed_by_switch,
    is_guarded,
)
from taskfence.errors import Refused
from taskfence.git import commits, objects, operations
from taskfence.git.checkout import head_of
from taskfence.git.refs import HEADS, REMOTES
from taskfence.guards.agent.git_commands.unread import explained
from taskfence.guards.history import History
from taskfence.shell import effects as kinds
from taskfence.shell.effects import UNKNOWN, could_be, start_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import RefChange


def guard_history(hook: HookCall, guarded: GuardedCheckout, changes: Sequence[RefChange]) -> None:
    if is_guarded(guarded.board, hook.actor(guarded)):
        _Rewriting(hook, guarded).check(changes)


class _Rewriting:
    """Follows what one command line does to one checkout's branches."""

    def __init__(self, hook: HookCall, guarded: GuardedCheckout) -> None:
        self._hook = hook
        self._guarded = guarded
        self._git = guarded.checkout.git
        self._actor = hook.actor(guarded)
        self._history = History(guarded, self._actor, hook.call.cwd)
        self._branch, self._head = head_of(guarded.checkout)
        self._previous = "@{-1}"
        self._new_commits = 0  # Those that the line has put on top of `_head`.
        self._moved: dict[str, str] = {}  # By ref; empty once it is deleted.
        self._tips: dict[str, str] | None = None

    def check(self, changes: Sequence[RefChange]) -> None:
        checks = {
            kinds.NEW_COMMIT: self._commit,
            kinds.AMEND: self._amend,
            kinds.MOVE: self._move,
            kinds.MERGE: self._merge,
            kinds.RENAME: self._rename,
            kinds.ENTER: self._enter,
            kinds.REBASE: self._rebase,
            kinds.SKIP: self._skip,
            kinds.ABANDON: self._abandon,
            kinds.PUSH: self._push,
        }
        for change in changes:
            try:
                checks[change.kind](change)
            except Refused as refusal:
                if not (change.is_unread and change.is_destructive):
                    raise
                raise explained(refusal, change.anywhere) from None

    def _commit(self, _change: RefChange) -> None:
        self._new_commits += 1

    def _amend(self, _change: RefChange) -> None:
        if self._head and not self._new_commits and self._history.has_others:
            self._history.protect_from_amend(self._head)

    def _move(self, change: RefChange) -> None:
        if UNKNOWN in change.branch:
            self._move_any(change)
            return
        branch = change.branch or self._branch
        is_current, ref = branch == self._branch, HEADS + branch
        old = self._head if is_current else self._branch_tips().get(ref, "")
        new = self._resolve(change.to) if change.to else ""
        is_typo = change.to and not new and not self._may_appear(change.to)
        if is_typo or (old and not change.forced):
            return  # Git will refuse.
        self._merge(change)
        self._moved[ref] = new
        if old and old != new:
            self._protect(old, new, is_current)
        if change.to and not new:  # The new tip is unknown, so later steps go by the old one.
            self._moved[ref] = new = old
        if is_current:
            self._head, self._new_commits = new, 0

    def _merge(self, change: RefChange) -> None:
        branch, cache = change.branch or self._branch, self._guarded.cache
        if branch != cache.branch:
            return
        barred = barred_deliveries(cache.board, self._actor, self._names_below(HEADS))
        if not (new := barred and self._resolve(self._previous if change.to == "-" else change.to)):
            return
        gained = commits.only_in(self._git, new, cache.trunk_tips)
        for name, task in barred.items() if gained else ():
            if self._branch_tips()[HEADS + name] in gained:
                from taskfence.core.reasons.writes import WouldMergeDelivery
                from taskfence.errors import refused

                raise refused(WouldMergeDelivery(task, branch, cache.board.integrator))

    def _move_any(self, change: RefChange) -> None:
        """The branch's name is unknown, so judge the loss of all that it could be, together."""
        tips = self._branch_tips()
        doomed = {
            HEADS + name: tips[HEADS + name]
            for name in self._names_below(HEADS)
            if change.forced and could_be(change.branch, name)
            if (
                f"{REMOTES}{change.remote}/{name}" in tips
                if change.remote
                else name != self._branch
            )
        }
        before, self._moved = self._moved, self._moved | dict.fromkeys(doomed, "")
        for tip in set(doomed.values()):
            self._protect(tip, "", is_current=False)
        self._moved = before

    def _rename(self, change: RefChange) -> None:
        former = self._branch if change.to == "HEAD" else change.to
        self._move(change)
        if former != change.branch and HEADS + change.branch in self._moved:
            self._moved[HEADS + former] = ""
            self._branch = change.branch if former == self._branch else self._branch

    def _enter(self, change: RefChange) -> None:
        """`to` is set for a branch that the command makes, or for a detached HEAD."""
        branch = self._previous if change.branch == "-" else change.branch
        if branch == self._branch and not change.to:
            return
        commit, ref = self._resolve(change.to or branch), HEADS + branch
        is_branch = ref in self._branch_tips()
        is_new = change.to or (is_branch and ref not in (self._tips or ()))
        if not (is_new and commit == self._head):
            self._protect_turns(branch or change.to)
        self._previous, self._branch = self._branch, branch if is_branch else ""
        self._head, self._new_commits = commit, 0

    def _rebase(self, change: RefChange) -> None:
        """It replays the commits after `since`. The earlier ones must stay on some branch."""
        if not (self._head and self._history.has_others):
            return
        since, onto = self._resolve(change.since), self._resolve(change.to or change.since)
        if not (onto or change.is_unread or not change.since):
            return  # Git will refuse.
        kept_until = since and objects.merge_base(self._git, since, self._head)
        # Whoever rewrites the list of commits may leave out any of them.
        if left_behind := self._head if change.forced or UNKNOWN in change.since else kept_until:
            self._moved[HEADS + self._branch] = onto
            self._protect(left_behind, onto, is_current=True)
            self._moved[HEADS + self._branch] = self._head

    def _skip(self, change: RefChange) -> None:
        ref = operations.being_rebased(self._guarded.checkout)
        if ref and self._history.has_others and (skipped := self._resolve(change.to or ref)):
            holders = {tip for name, tip in self._branch_tips().items() if name != ref}
            holders |= {self._head, self._resolve(f"{skipped}^") if change.to else ""}
            self._history.protect_from_drop(skipped, holders - {""}, is_current=True)

    def _abandon(self, _change: RefChange) -> None:
        """What the rebase has replayed stays on its branch. Others' new commits do not."""
        if not operations.being_rebased(self._guarded.checkout):
            return
        made = commits.only_in(self._git, self._head, set(self._branch_tips().values()))
        makers = filter(None, map(self._history.makers.get, made))
        if any_by_a_stranger(self._actor, makers):
            self._protect(self._head, "", is_current=True)

    def _push(self, change: RefChange) -> None:
        tips, local = self._branch_tips(), self._names_below(HEADS)
        for tracking in self._names_below(REMOTES):
            remote, _, name = tracking.partition("/")
            source = change.to
            if change.branch == "*":  # Each branch goes to its namesake, or those with none go.
                is_hit, source = bool(source) == (name in local), source and name
            elif UNKNOWN in change.branch:
                is_deleted_trunk = not source and name == self._guarded.cache.branch
                is_hit = could_be(change.branch, name) and not is_deleted_trunk
                source = name if source == change.branch else source
            else:
                is_hit = name == change.branch
            if is_hit and could_be(change.remote, remote):
                new = source and self._resolve(source)
                if new or not source or UNKNOWN in source:
                    self._history.protect_from_push(remote, name, tips[REMOTES + tracking], new)

    def _may_appear(self, revision: str) -> bool:
        """Whether a revision that names no commit now could name one when git reads it."""
        remotes = {name.partition("/")[0] for name in self._names_below(REMOTES)}
        is_fetched = revision.partition("/")[0] in (*remotes, "refs", "origin", "FETCH_HEAD")
        return is_fetched or UNKNOWN in revision

    def _names_below(self, kind: str) -> list[str]:
        return [ref.removeprefix(kind) for ref in self._branch_tips() if ref.startswith(kind)]

    def _protect(self, old: str, new: str, is_current: bool) -> None:
        if self._history.has_others:
            holders = {*self._branch_tips().values(), new} - {""}
            self._history.protect_from_drop(old, holders, is_current)

    def _protect_turns(self, target: str) -> None:
        conversations, root = self._guarded.conversations, self._guarded.checkout.root
        active = (
            record for record in conversations.live() if root in conversations.this_turn(record)
        )
        if other := disturbed_by_switch(self._actor, map(conversations.as_author, active)):
            from taskfence.core.reasons.writes import WouldSwitchUnder
            from taskfence.errors import refused

            apart = self._hook.denial(self._guarded, []).own_worktree(start_of(target))
            raise refused(WouldSwitchUnder(other), apart)

    def _branch_tips(self) -> dict[str, str]:
        if self._tips is None:
            self._tips = commits.branch_tips(self._git)
        return {ref: tip for ref, tip in (self._tips | self._moved).items() if tip}

    def _resolve(self, revision: str) -> str:
        """Its commit after the line's earlier steps. A commit yet to be made gives its parent."""
        if UNKNOWN in revision:
            return ""
        name = revision.partition("~")[0].partition("^")[0]
        steps = revision[len(name) :]
        if name in ("HEAD", "@") or (name and name == self._branch):
            count = steps.lstrip("~^")
            back = int(count) if steps[:1] == "~" and count.isdigit() else len(steps)
            if self._new_commits and (not count or count.isdigit()):
                steps = f"~{max(back - self._new_commits, 0)}"
            name = self._head
        name = self._moved.get(HEADS + name, name)
        return name and objects.commit_id(self._git, name + steps)
