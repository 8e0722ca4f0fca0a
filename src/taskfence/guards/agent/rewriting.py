"""Git commands in an agent's shell that would rewrite history or switch the branch under others."""

from __future__ import annotations

from taskfence.core.authorship import WORKING, is_stranger
from taskfence.git import commits, objects
from taskfence.git.checkout import head_of
from taskfence.git.refs import HEADS, REMOTES
from taskfence.guards.history import History
from taskfence.shell import effects as kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.shell.effects import RefChange


class RewritingGuard:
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
            kinds.ENTER: self._enter,
            kinds.REBASE: self._rebase,
            kinds.PUSH: self._push,
        }
        for change in changes:
            checks[change.kind](change)

    def _commit(self, _change: RefChange) -> None:
        self._new_commits += 1

    def _amend(self, _change: RefChange) -> None:
        if self._head and not self._new_commits and self._history.has_others:
            self._history.protect_from_amend(self._head)

    def _move(self, change: RefChange) -> None:
        branch = change.branch or self._branch
        is_current, ref = branch == self._branch, HEADS + branch
        old = self._head if is_current else self._branch_tips().get(ref, "")
        new = self._resolve(change.to) if change.to else ""
        if (change.to and not new) or (old and not change.forced):
            return  # Git will refuse.
        self._moved[ref] = new
        if old and old != new:
            self._protect(old, new, is_current)
        if is_current:
            self._head, self._new_commits = new, 0

    def _enter(self, change: RefChange) -> None:
        """`to` is set for a branch that the command makes, or for a detached HEAD."""
        branch = self._previous if change.branch == "-" else change.branch
        if branch == self._branch and not change.to:
            return
        commit = self._resolve(change.to or branch)
        if not (change.to and commit == self._head):
            self._protect_turns(branch or change.to)
        is_branch = HEADS + branch in self._branch_tips()
        self._previous, self._branch = self._branch, branch if is_branch else ""
        self._head, self._new_commits = commit, 0

    def _rebase(self, change: RefChange) -> None:
        """It replays the commits after `since`. Those up to there must be held by something."""
        if not (self._head and self._history.has_others):
            return
        since, onto = self._resolve(change.since), self._resolve(change.to or change.since)
        kept_until = since and objects.merge_base(self._git, since, self._head)
        # Whoever rewrites the list of commits may leave out any of them.
        if onto and (left_behind := self._head if change.forced else kept_until):
            self._moved[HEADS + self._branch] = onto
            self._protect(left_behind, onto, is_current=True)
            self._moved[HEADS + self._branch] = self._head

    def _push(self, change: RefChange) -> None:
        remote, branch = change.remote, change.branch
        if not (remote and branch):
            usual_remote, usual_branch = commits.push_target(self._git, self._branch)
            remote = remote or usual_remote
            branch = branch or (usual_branch if remote == usual_remote else self._branch)
        branch = self._branch if branch in ("HEAD", "@") else branch
        tips = self._branch_tips()
        local = [ref.removeprefix(HEADS) for ref in tips if ref.startswith(HEADS)]
        for name, source in (
            zip(local, local, strict=True) if branch == "*" else [(branch, change.to)]
        ):
            old, new = tips.get(f"{REMOTES}{remote}/{name}"), source and self._resolve(source)
            if old and (new or not source):
                self._history.protect_from_push(remote, name, old, new)

    def _protect(self, old: str, new: str, is_current: bool) -> None:
        if self._history.has_others:
            holders = {*self._branch_tips().values(), new} - {""}
            self._history.protect_from_drop(old, holders, is_current)

    def _protect_turns(self, target: str) -> None:
        conversations, root = self._guarded.authors.conversations, self._guarded.checkout.root
        for record in conversations.listed():
            other = conversations.as_author(record)
            is_at_work = root in record.this_turn and other.state == WORKING
            if is_at_work and is_stranger(self._actor, other):
                from taskfence.core.reasons.writes import WouldSwitchUnder
                from taskfence.messages.refusals import refused

                apart = self._hook.denial(self._guarded, []).own_worktree(target)
                raise refused(WouldSwitchUnder(other), apart)

    def _branch_tips(self) -> dict[str, str]:
        if self._tips is None:
            self._tips = commits.branch_tips(self._git)
        return {ref: tip for ref, tip in (self._tips | self._moved).items() if tip}

    def _resolve(self, revision: str) -> str:
        """The commit as the line has left things. One that it has made counts as the one below."""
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
