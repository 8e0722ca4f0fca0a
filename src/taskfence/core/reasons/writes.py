"""Why a write, a commit, a push or a shell command is refused: what, whose it is, and where the
reader stands."""

from collections.abc import Mapping, Sequence

from taskfence.core import acts, ownership
from taskfence.core.actor import Actor
from taskfence.core.authorship import Author
from taskfence.core.ownership import DESTROYS_FOREIGN_WORK, Violation
from taskfence.core.reasons import Reason
from taskfence.core.text import counted, cut_short, duration, listed, paragraphs, printable
from taskfence.core.value import Value

_MOST_LINES, _LONGEST_LINE = 3, 60
_NOTHING_RAN = "nothing was run or changed"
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
_FOR_PEOPLE = {
    ownership.REPOSITORY: (
        "That is the repository itself, with everyone's commits and saves. Agents change it only "
        "through git and taskfence. If it really must go or move, ask a person to do that. "
        "A search that feeds a writer must leave it out: use `git grep -l` or `--exclude-dir=.git`."
    ),
    ownership.HOOK_SETTINGS: (
        "Without these settings new conversations would not be guarded. Only a person takes the "
        "guard out, with `taskfence uninstall`."
    ),
}
_LENT = "It is a shared artifact, lent to task {task} (owner {owner})."
_MISPLACED = "Task {task} is written in its own worktree, and this is outside it."
_UNCLAIMABLE = "{rule} Correct the contract, stage it, and commit again."
_DROPPING = {
    "amend": "rewrite {}",
    "drop": "leave {} on no branch",
    "push": "take {} off the remote branch",
    "delete": "take {} off the remote, with its branch",
}
_DESTROYING = {"stash": "hide", "clean": "delete", "switch": "switch the branch under"}


class WriteReason(Reason):
    shows_codes = True  # A hook has no JSON in which to give them.


class Findings(Value):
    """The violations, and where the actor stands. `lost` says how it lost each task that it had."""

    violations: Sequence[Violation]
    actor: Actor
    tasks: Sequence[str]
    paths: Sequence[str]
    lost: Mapping[str, str]

    @property
    def named(self) -> str:
        """The refused paths, by name."""
        return _paths(self.violations)

    @property
    def is_one(self) -> bool:
        return len(self.violations) == 1

    @property
    def subject(self) -> str:
        """The refused path, or how many there are."""
        return self.named if self.is_one else counted(len(self.violations), "path")


class PathsRefused(WriteReason):
    """Says the headline, whose each path is, where the reader stands, and then the advice.

    Its codes are those of its violations, unless it has a `code` of its own.
    """

    code = ""
    says_standing = True

    def __init__(
        self, verdict: Findings, headline: str, *advice: str, status: str = "refused"
    ) -> None:
        codes = list(dict.fromkeys(violation.reason for violation in verdict.violations))
        # The holder of a read-only skill is stopped by that, whatever the command.
        if self.code and codes[0] != ownership.SKILL_READ_ONLY:
            codes = [self.code]
        standing = _standing(verdict) if self.says_standing else ""
        text = paragraphs(headline, *_explanations(verdict), standing, *advice)
        violations = [violation.as_json() for violation in verdict.violations]
        details = {"actor": verdict.actor.name or None, "violations": violations}
        super().__init__(codes, text, status, details)
        self.verdict = verdict


class EditRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        result = "the file is unchanged" if verdict.is_one else _NOTHING_RAN
        headline = f"refused to edit {verdict.subject}; {result}."
        super().__init__(verdict, headline, _edit_in_place(verdict))


class CommandRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        headline = f"refused to change {verdict.subject}; {_NOTHING_RAN}."
        super().__init__(verdict, headline, _edit_in_place(verdict))


class CheckRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        headline = f"refused to allow a write to {verdict.subject}; this was only a check."
        super().__init__(verdict, headline)


class StagingRefused(PathsRefused):
    code = DESTROYS_FOREIGN_WORK

    def __init__(self, verdict: Findings) -> None:
        headline = f"refused this `git add`, which would stage {verdict.named}; {_NOTHING_RAN}."
        super().__init__(verdict, headline)


class CommitRefused(PathsRefused):
    def __init__(self, verdict: Findings, patch_is_applied: bool = False) -> None:
        if patch_is_applied:
            headline = f"refused to commit {verdict.named}; the patch is applied and staged."
        else:
            headline = f"refused to commit {verdict.subject}; your index and files are unchanged."
        super().__init__(verdict, headline)


class MergeRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        headline = f"refused to merge {verdict.actor.name}'s branch, which changes {verdict.named}."
        super().__init__(verdict, headline)


class BranchRefused(PathsRefused):
    """`strangers` are the e-mail addresses of authors whom nothing gave a role."""

    says_standing = False  # Who made a branch does not depend on who reads this, perhaps in CI.

    def __init__(self, verdict: Findings, action: str, strangers: Sequence[str] = ()) -> None:
        by = f" (by {listed(strangers)}, not in `people` nor on a task's branch)"
        headline = f"refused to {action}{by if strangers else ''}, which changes {verdict.subject}."
        super().__init__(verdict, headline)


class WouldDestroy(PathsRefused):
    """`how` is a kind of `shell.effects.GitAction`. `besides` says what else would go."""

    code = DESTROYS_FOREIGN_WORK

    def __init__(self, verdict: Findings, how: str, besides: str) -> None:
        headline = _would(_DESTROYING.get(how, "throw away"), verdict)
        super().__init__(verdict, headline, besides, "Leave this until that work is committed.")


class WouldTakeStash(PathsRefused):
    code = DESTROYS_FOREIGN_WORK

    def __init__(self, verdict: Findings, stash: str) -> None:
        headline = _would(f"take {stash}, which holds", verdict)
        super().__init__(verdict, headline, "Leave it to its owner.")


class WouldRemoveWorktree(PathsRefused):
    code = DESTROYS_FOREIGN_WORK

    def __init__(self, verdict: Findings, root: str) -> None:
        super().__init__(verdict, f"refused this command: it would remove {root}.")


class WouldMoveHead(PathsRefused):
    def __init__(self, verdict: Findings, root: str) -> None:
        super().__init__(verdict, f"refused this command: it would move the HEAD of {root}.")


class WouldHideEdits(PathsRefused):
    code = DESTROYS_FOREIGN_WORK

    def __init__(self, verdict: Findings, runner: str) -> None:
        headline = f"refused this commit for now: {runner} would hide the edits in {verdict.named}."
        super().__init__(verdict, headline)


class TakeRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        super().__init__(verdict, f"refused to take {verdict.subject} for now.")


class StillHeld(PathsRefused):
    def __init__(self, verdict: Findings, seconds: float) -> None:
        headline = f"{verdict.subject} may still not be edited, after {duration(seconds)}."
        super().__init__(verdict, headline, status="timed_out")


class RestoreRefused(PathsRefused):
    def __init__(self, verdict: Findings) -> None:
        super().__init__(verdict, f"refused to restore {verdict.subject}; nothing was changed.")


class ForeignWrite(PathsRefused):
    """It has happened. The paths that are `committed` or `at_risk` must not simply be put back."""

    def __init__(self, verdict: Findings, committed: Sequence[str], at_risk: Sequence[str]) -> None:
        headline = (
            f"{verdict.named} changed while your command ran, and "
            f"{'is' if verdict.is_one else 'are'} not yours to write. Nothing was reverted."
        )
        landed = f"The change to {listed(committed)} is committed already. Tell the owner."
        leave = f"Do not restore {listed(at_risk)}: uncommitted work may be in it."
        super().__init__(verdict, headline, landed if committed else "", leave if at_risk else "")


class WouldDropCommit(WriteReason):
    """`violation` says whose it is. With none, it is enough that it is not the actor's."""

    def __init__(self, how: str, commit: str, subject: str, violation: Violation | None) -> None:
        title = f' ("{cut_short(subject, 60)}")' if subject else ""
        effect = _DROPPING[how].format(f"commit {commit[:8]}{title}")
        later = "It may go once its change is on the integration branch. Go on without this."
        text = paragraphs(
            f"refused this command: it would {printable(effect)}.",
            _maker(violation),
            later if how == "delete" else "",
        )
        super().__init__(DESTROYS_FOREIGN_WORK, text)


class WouldLoseUnsaved(WriteReason):
    def __init__(self, paths: Sequence[str], why: str) -> None:
        super().__init__(
            DESTROYS_FOREIGN_WORK,
            f"refused this command: it would destroy uncommitted work in {listed(paths)}, of "
            f"which no copy can be saved: {printable(why)}.\n"
            "If your person wants those files gone for good, name each in the command.",
        )


class WouldSwitchUnder(WriteReason):
    def __init__(self, other: Author) -> None:
        super().__init__(
            DESTROYS_FOREIGN_WORK,
            f"refused this command: it would switch the branch under {printable(other.label)}, "
            "which has written or committed here in the turn that it is still in.",
        )


class WouldMergeDelivery(WriteReason):
    def __init__(self, task: str, branch: str, integrator: str) -> None:
        super().__init__(
            "integrator_required",
            f"refused this command: it would put the commits of task {task} on {branch}.\n"
            f"That task is delivered, and it is for {integrator} to merge it. Go on without this.",
        )


class TargetUnread(WriteReason):
    """`worst` is why one of the things that the command could turn out to do is refused."""

    def __init__(self, worst: WriteReason, is_folder: bool) -> None:
        what = "which folder git runs in" if is_folder else "what git is aimed at"
        super().__init__(
            DESTROYS_FOREIGN_WORK,
            f"refused this command: the line does not show {what}, and others' work is within "
            "its reach. Look that up first, then run it again with the names written out.\n"
            f"At worst, {worst.text.removeprefix('refused this command: ')}",
        )


class NoNotice(WriteReason):
    def __init__(self, seconds: float) -> None:
        super().__init__("timed_out", f"no notice came within {duration(seconds)}.", "timed_out")


class NothingSaved(WriteReason):
    def __init__(self, path: str) -> None:
        text = f"no saved version of {printable(path)} differs from what is there now."
        super().__init__("nothing_saved", text)


class GuardBypass(WriteReason):
    def __init__(self, what: str, actor: str) -> None:
        standing = f"You are {actor}. " if actor else ""
        super().__init__(
            "guard_bypass",
            f"refused to run this command: {printable(what)} would get around the guard, "
            f"which only a person may do.\n{standing}Run the command without it.",
        )


class LedgerRewind(WriteReason):
    def __init__(self, ref: str) -> None:
        text = f"refused to delete or rewind {ref}: it holds everyone's claims."
        super().__init__("guard_bypass", text)


def _would(verb: str, verdict: Findings) -> str:
    what = f"uncommitted work that is not yours, in {verdict.named}"
    return f"refused this command: it would {verb} {what}."


def _edit_in_place(verdict: Findings) -> str:
    writers = [each.author for each in verdict.violations if each.reason == ownership.HELD_BY_OTHER]
    if len(writers) < len(verdict.violations) or any(
        not each or each.is_pending for each in writers
    ):
        return ""
    return "An edit tool's change that leaves their lines as they are passes at once."


def _explanations(verdict: Findings) -> list[str]:
    if verdict.is_one:
        return [_whose(verdict, verdict.violations[0]), _besides(verdict.violations)]
    groups = ownership.grouped(verdict.violations)
    lines = [f"- {_paths(group)}: {_whose(verdict, group[0])}" for group in groups]
    if unshown := len(verdict.violations) - sum(map(len, groups)):
        lines.append(f"- {counted(unshown, 'more path')}.")
    return [*lines, _besides(verdict.violations)]


def _besides(violations: Sequence[Violation]) -> str:
    """A person who lets that work be destroyed must know whose else would go."""
    named = {each.author.conversation for each in violations if each.author}
    fellows = (fellow for each in violations for fellow in each.fellows)
    labels = dict.fromkeys(each.label for each in fellows if each.conversation not in named)
    return printable(f"Work of {listed([*labels])} is in the way too.") if labels else ""


def _paths(violations: Sequence[Violation]) -> str:
    return listed([violation.path for violation in violations])


def _maker(violation: Violation | None) -> str:
    if violation is None:
        return "You did not make it, and only somebody whom a person has put in charge may do that."
    if violation.author:
        return printable(f"It was made by {violation.author.label}.")
    return printable(f"It changes {violation.path}, which is for {violation.owner} to write.")


def _held(violation: Violation) -> str:
    author = violation.author
    if author is None:
        return f"It is in the main checkout, and you were started in the worktree {violation.rule}."
    if violation.reason == ownership.WRONG_WORKTREE:
        return f"It is in a worktree that {author.label} works in."
    if author.intends == acts.HIDE:
        return f"A commit of {author.label} has its changes hidden for the moment."
    if author.is_pending:
        return f"{author.label} is about to write it."
    if author.is_unsure:
        return f"It changed while {author.label} ran a command, and is uncommitted."
    lines = [line for line in author.lines if line.strip()]
    when = f" and wrote it {duration(author.wrote_ago)} ago" if violation.must_wait else ""
    held = f"It holds uncommitted work of {author.label}, which is {author.state}{when}."
    shown = ", ".join(f'"{cut_short(line, _LONGEST_LINE)}"' for line in lines[:_MOST_LINES])
    more = f" and {len(lines) - _MOST_LINES} more" if len(lines) > _MOST_LINES else ""
    return f"{held} Its lines at stake: {shown}{more}." if lines else held


def _whose(verdict: Findings, violation: Violation) -> str:
    if violation.is_for_people:
        return _FOR_PEOPLE[violation.rule]
    if violation.yields_to_take:
        return printable(_held(violation))
    sentence = _WHOSE.get(violation.reason, _UNCLAIMABLE)
    if violation.reason == ownership.SHARED_ARTIFACT and violation.task:
        sentence = _LENT
    elif violation.is_misplaced(verdict.actor):
        sentence = _MISPLACED
    text = sentence.format(task=violation.task, owner=violation.owner, rule=violation.rule)
    if how := verdict.lost.get(violation.task):
        text += f" That task was yours until it was {how}."
    return printable(text)


def _standing(verdict: Findings) -> str:
    actor, tasks, first = verdict.actor, verdict.tasks, verdict.violations[0]
    is_contracts = first.reason in ownership.REASONS and not first.yields_to_take
    if first.reason == ownership.SKILL_READ_ONLY or first.is_for_people or not is_contracts:
        return ""
    if len(tasks) > 1:
        return f"You are {actor.name}, and your tasks are {listed(tasks)}."
    if tasks:
        return f"Your task, {tasks[0]}, can keep working in {listed(verdict.paths)}."
    if actor.is_integrator:
        return "You are the integrator, and that gives no right to another's paths."
    if actor.name:
        return f"You are {actor.name}, and hold no task."
    if actor.is_agent:
        return "This conversation holds no task."
    return "taskfence does not know who you are, so you own nothing."
