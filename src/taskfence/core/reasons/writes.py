"""Why a write, a commit, a push or a shell command is refused."""

from collections.abc import Mapping, Sequence
from functools import cached_property

from taskfence.core.actor import Actor
from taskfence.core.authorship import Author
from taskfence.core.ownership import DESTROYS_FOREIGN_WORK, SKILL_READ_ONLY, Violation
from taskfence.core.reasons import Reason
from taskfence.core.value import Value


class WriteReason(Value, Reason):
    code = ""
    status = "refused"
    shows_codes = True
    details = {}

    @property
    def codes(self) -> Sequence[str]:  # type: ignore[override]
        return [self.code]


class Verdict(Value):
    """The violations, and where the actor stands. `lost` says how it lost each task that it had."""

    violations: Sequence[Violation]
    actor: Actor
    tasks: Sequence[str]
    paths: Sequence[str]
    lost: Mapping[str, str]


class PathsRefused(WriteReason):
    verdict: Verdict

    @property
    def paths(self) -> list[str]:
        return [violation.path for violation in self.verdict.violations]

    @property
    def codes(self) -> Sequence[str]:  # type: ignore[override]
        own = list(dict.fromkeys(violation.reason for violation in self.verdict.violations))
        # The holder of a read-only skill is stopped by that, whatever the command.
        return [self.code] if self.code and own[0] != SKILL_READ_ONLY else own

    @cached_property
    def details(self) -> dict[str, object]:  # type: ignore[override]
        violations = [violation.as_json() for violation in self.verdict.violations]
        return {"actor": self.verdict.actor.name or None, "violations": violations}


class EditRefused(PathsRefused):
    pass


class CommandRefused(PathsRefused):
    pass


class CheckRefused(PathsRefused):
    pass


class StagingRefused(PathsRefused):
    code = DESTROYS_FOREIGN_WORK


class CommitRefused(PathsRefused):
    patch_is_applied: bool = False


class MergeRefused(PathsRefused):
    pass


class BranchRefused(PathsRefused):
    """`strangers` are the e-mail addresses of authors whom nothing gave a role."""

    action: str
    strangers: Sequence[str] = ()


class WouldDestroy(PathsRefused):
    code = DESTROYS_FOREIGN_WORK
    how: str  # A kind of `shell.effects.GitAction`.


class WouldTakeStash(PathsRefused):
    code = DESTROYS_FOREIGN_WORK
    stash: str


class WouldRemoveWorktree(PathsRefused):
    code = DESTROYS_FOREIGN_WORK
    root: str


class WouldMoveHead(PathsRefused):
    root: str


class WouldHideEdits(PathsRefused):
    code = DESTROYS_FOREIGN_WORK
    runner: str


class TakeRefused(PathsRefused):
    pass


class StillHeld(PathsRefused):
    status = "timed_out"
    seconds: float


class RestoreRefused(PathsRefused):
    pass


class WouldDropCommit(WriteReason):
    """`violation` says whose it is. With none, it is enough that it is not the actor's."""

    code = DESTROYS_FOREIGN_WORK
    how: str
    commit: str
    subject: str
    violation: Violation | None


class WouldLoseUnsaved(WriteReason):
    code = DESTROYS_FOREIGN_WORK
    paths: Sequence[str]
    why: str


class WouldSwitchUnder(WriteReason):
    code = DESTROYS_FOREIGN_WORK
    other: Author


class TargetUnread(WriteReason):
    """`worst` is why one of the things that the command could turn out to do is refused."""

    code = DESTROYS_FOREIGN_WORK
    worst: WriteReason
    is_folder: bool


class NoNotice(WriteReason):
    code = status = "timed_out"
    seconds: float


class NothingSaved(WriteReason):
    code = "nothing_saved"
    path: str


class ForeignWrite(PathsRefused):
    """It has happened. The paths that are `committed` or `at_risk` must not simply be put back."""

    committed: Sequence[str]
    at_risk: Sequence[str]


class GuardBypass(WriteReason):
    code = "guard_bypass"
    what: str
    actor: str


class LedgerRewind(WriteReason):
    code = "guard_bypass"
    ref: str


class OutsideWorkspace(WriteReason):
    code = "wrong_worktree"
    name: str
    file: str
    workspace: str


class WorkspaceTaskLost(WriteReason):
    code = "owned_by_other"
    task: str
    owner: str
    holder: str
    how: str


class WorkspaceGone(WriteReason):
    code = "wrong_worktree"
    task: str
    path: str
