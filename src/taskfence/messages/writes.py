"""Denials in words: what was refused, whose it is, and where the reader stands."""

from collections.abc import Sequence

from taskfence.core import ownership
from taskfence.core.ownership import Violation
from taskfence.core.reasons import writes as why
from taskfence.core.text import counted, cut_short, duration, listed, paragraphs, printable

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
        "through git and taskfence. If it really must go or move, ask a person to do that."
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


def words(reason: why.WriteReason) -> str:
    match reason:
        case why.BranchRefused(verdict):
            # Who made a branch does not depend on who reads this, perhaps in CI.
            return paragraphs(_headline(reason), *_explanations(verdict))
        case why.PathsRefused(verdict):
            return paragraphs(
                _headline(reason), *_explanations(verdict), _standing(verdict), *_advice(reason)
            )
        case why.GuardBypass(what, actor):
            standing = f"You are {actor}" if actor else "This conversation is named when it claims"
            return (
                f"refused to run this command: {printable(what)} would get around the guard, "
                f"which only a person may do.\n{standing}. Run the command without it."
            )
        case why.WouldDropCommit(how, commit, subject, violation):
            title = f' ("{cut_short(subject, 60)}")' if subject else ""
            effect = _DROPPING[how].format(f"commit {commit[:8]}{title}")
            return paragraphs(
                f"refused this command: it would {printable(effect)}.",
                _maker(violation),
                "It may go once its change is on the integration branch. Go on without this."
                if how == "delete"
                else "",
            )
        case why.WouldLoseUnsaved(paths, cause):
            return (
                f"refused this command: it would destroy uncommitted work in {listed(paths)}, of "
                f"which no copy can be saved: {printable(cause)}.\n"
                "If your person wants those files gone for good, name each in the command."
            )
        case why.WouldSwitchUnder(other):
            return printable(
                f"refused this command: it would switch the branch under {other.label}, which "
                "has written or committed here in the turn that it is still in."
            )
        case why.TargetUnread(worst, is_folder):
            what = "which folder git runs in" if is_folder else "what git is aimed at"
            return paragraphs(
                f"refused this command: the line does not show {what}, and others' work is within "
                "its reach. Look that up first, then run it again with the names written out.",
                f"At worst, {words(worst).removeprefix('refused this command: ')}",
            )
        case why.NoNotice(seconds):
            return f"no notice came within {duration(seconds)}."
        case why.NothingSaved(path):
            return f"no saved version of {printable(path)} differs from what is there now."
        case why.LedgerRewind(ref):
            return f"refused to delete or rewind {ref}: it holds everyone's claims."
        case why.OutsideWorkspace(name, file, workspace):
            return f"{name} leads to {file}, outside the workspace {workspace}."
        case why.WorkspaceTaskLost(task, owner, holder, how):
            now = f"belongs to {holder}" if holder else "is held by nobody"
            since = f" It was {how}." if how else ""
            return f"task {task} {now}, so {owner} cannot use its workspace.{since}"
        case why.WorkspaceGone(task, path):
            return f"{path} is no longer task {task}'s worktree."
    raise NotImplementedError(reason)


def _headline(reason: why.PathsRefused) -> str:
    paths = listed(reason.paths)
    is_one = len(reason.paths) == 1
    subject = paths if is_one else counted(len(reason.paths), "path")
    match reason:
        case why.EditRefused():
            return (
                f"refused to edit {subject}; {'the file is unchanged' if is_one else _NOTHING_RAN}."
            )
        case why.CommandRefused():
            return f"refused to change {subject}; {_NOTHING_RAN}."
        case why.CheckRefused():
            return f"refused to allow a write to {subject}; this was only a check."
        case why.StagingRefused():
            return f"refused this `git add`, which would stage {paths}; {_NOTHING_RAN}."
        case why.CommitRefused(patch_is_applied=True):
            return f"refused to commit {paths}; the patch is applied and staged."
        case why.CommitRefused():
            return f"refused to commit {subject}; your index and files are unchanged."
        case why.MergeRefused(verdict):
            return f"refused to merge {verdict.actor.name}'s branch, which changes {paths}."
        case why.BranchRefused(_, action, strangers):
            by = f" (by {listed(strangers)}, not in `people` nor on a task's branch)"
            return f"refused to {action}{by if strangers else ''}, which changes {subject}."
        case why.WouldDestroy(_, how):
            return _would(_DESTROYING.get(how, "throw away"), paths)
        case why.WouldTakeStash(_, stash):
            return _would(f"take {stash}, which holds", paths)
        case why.WouldRemoveWorktree(_, root):
            return f"refused this command: it would remove {root}."
        case why.WouldMoveHead(_, root):
            return f"refused this command: it would move the HEAD of {root}."
        case why.WouldHideEdits(_, runner):
            return f"refused this commit for now: {runner} would hide the edits in {paths}."
        case why.TakeRefused():
            return f"refused to take {subject} for now."
        case why.StillHeld(_, seconds):
            return f"{subject} may still not be edited, after {duration(seconds)}."
        case why.RestoreRefused():
            return f"refused to restore {subject}; nothing was changed."
        case why.ForeignWrite():
            return (
                f"{paths} changed while your command ran, and {'is' if is_one else 'are'} not "
                "yours to write. Nothing was reverted."
            )
    raise NotImplementedError(reason)


def _would(verb: str, paths: str) -> str:
    return f"refused this command: it would {verb} uncommitted work that is not yours, in {paths}."


def _advice(reason: why.PathsRefused) -> list[str]:
    match reason:
        case why.WouldDestroy(how="switch"):
            return ["Wait until that work is committed, or use a worktree of your own."]
        case why.WouldDestroy():
            return ["Name your own paths instead, or leave this until that work is committed."]
        case why.EditRefused() | why.CommandRefused() if _may_edit_in_place(reason.verdict):
            return ["An edit in place would pass. Replacing or removing the file would not."]
        case why.WouldTakeStash():
            return ["Leave it to its owner."]
        case why.ForeignWrite(_, committed, at_risk):
            landed = f"The change to {listed(committed)} is committed already. Tell the owner."
            leave = f"Do not restore {listed(at_risk)}: uncommitted work may be in it."
            return [landed if committed else "", f"{leave}" if at_risk else ""]
    return []


def _may_edit_in_place(verdict: why.Verdict) -> bool:
    violations = verdict.violations
    return all(each.reason == ownership.HELD_BY_OTHER and not each.must_wait for each in violations)


def _explanations(verdict: why.Verdict) -> list[str]:
    if len(verdict.violations) == 1:
        return [_whose(verdict, verdict.violations[0])]
    groups = ownership.grouped(verdict.violations)
    lines = [f"- {_paths(group)}: {_whose(verdict, group[0])}" for group in groups]
    if unshown := len(verdict.violations) - sum(map(len, groups)):
        lines.append(f"- {counted(unshown, 'more path')}.")
    return lines


def _paths(violations: Sequence[Violation]) -> str:
    return listed([violation.path for violation in violations])


def _maker(violation: Violation | None) -> str:
    if violation is None:
        return "You did not make it, and only an integrator whom a person has named may do that."
    if violation.author:
        return printable(f"It was made by {violation.author.label}.")
    return printable(f"It changes {violation.path}, which is for {violation.owner} to write.")


def _held(violation: Violation) -> str:
    author = violation.author
    if author is None:
        return f"It is in the main checkout, and you were started in the worktree {violation.rule}."
    if violation.reason == ownership.WRONG_WORKTREE:
        return f"It is in a worktree that {author.label} works in."
    if author.is_pending:
        return f"{author.label} is about to write it."
    if author.is_unsure:
        return f"It changed while {author.label} ran a command, and is uncommitted."
    when = f" and wrote it {duration(author.wrote_ago)} ago" if violation.must_wait else ""
    return f"It holds uncommitted work of {author.label}, which is {author.state}{when}."


def _whose(verdict: why.Verdict, violation: Violation) -> str:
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


def _standing(verdict: why.Verdict) -> str:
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
