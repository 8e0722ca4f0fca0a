"""Notices in words: a few lines each, however many files they are about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from posixpath import commonpath, dirname

from taskfence.core import notices
from taskfence.core.authorship import Author
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.notices import Notice
from taskfence.core.text import BLANK, counted, cut_short, listed, printable, quotation

_MOST_TO_RESTORE_BY_NAME = 20
_MOST_REMARKS = 10
_LONGEST_QUOTE = 200
_MOST_LINES, _LONGEST_LINE = 3, 80
_MOST_SHARERS = 3
_SENTENCES = {
    notices.EDITED: "{who} {has_or_have} work in {subjects} too now.",
    notices.REACHED: "{subjects}, in your worktree, changed while {who} ran a command outside it.",
    notices.JOINED: "{subjects} also {holds} uncommitted work of {who}. Keep it intact.",
    notices.OWN_LINES: "`taskfence commit`, `undo`, `diff` and `try` take only your own lines.",
    notices.TAKEN: "{who} took {subjects} over from you, and may now destroy your lines there.",
    notices.MOVED: "{who} moved your uncommitted work to {subjects}.",
    notices.REWORKED: "{who} changed or removed lines of yours in {subjects}. Read {it} again.",
    notices.UNDONE: "{who} undid your work in {subjects}.",
    notices.COMMITTED: "{who} committed your work in {subjects}, as {text}.",
    notices.OVERWRITTEN: "{who} overwrote or removed your uncommitted work in {subjects}.",
    notices.LOST_IN_CALL: "your uncommitted work in {subjects} changed while {who} ran a command.",
    notices.LOST_IN_TWO_CALLS: (
        "your uncommitted work in {subjects} changed while both you and {who} ran a command."
    ),
    notices.LOST: (
        "your uncommitted work in {subjects} is gone, and no conversation's call was running, as "
        "after a stash, or a client's undo or rewind. If your person did this, leave it."
    ),
    notices.RESTORED_OVER: "your person restored {subjects} to a version without lines of yours.",
    notices.DROPPED: "your call dropped {lines} of uncommitted work by {who}, in {subjects}.",
    notices.DROPPED_IN_CALL: (
        "{lines} of uncommitted work by {who} went from {subjects} while your command ran."
    ),
    notices.DROPPED_COMMITTED: (
        "your call dropped {lines} of {subjects} that {who} committed after you began."
    ),
    notices.DISCARDED: "that discarded {lines} of your own uncommitted work, in {subjects}.",
    notices.LEFT_STASHED: "you left {lines} of uncommitted work by {who} in a stash: {subjects}.",
    notices.STASH_DROPPED: (
        "you dropped a stash with ignored, large or very many files, of which no copy was saved."
    ),
    notices.ADDED_TO: (
        "{subjects} changed while {who} ran a command. Your lines are all there. Read {it} again."
    ),
    notices.CHANGED_IN_YOUR_CALL: (
        "{subjects} changed while your command ran, and {holds} uncommitted work of {who}, who has "
        "been told. Leave that to them, and if your command did it, keep it off {that file}."
    ),
    notices.PERHAPS_LOST: (
        "{who} overwrote or removed {subjects}, which a command of yours may have written."
    ),
    notices.FOREIGN_WRITE: (
        "{subjects} changed while your command ran, and {is} not yours to write."
    ),
    notices.WAS_NOT_SAVED: (
        "{subjects} changed while your command ran, and no copy of the uncommitted work there "
        "was saved: {text}. Tell your person."
    ),
    notices.RECORD_LOST: (
        "the record of who wrote what was damaged or missing, and has been begun again. Earlier "
        "uncommitted work has no author now, and its saves are all there. If you held a task and "
        "are refused its files, claim it again."
    ),
    notices.IGNORED_LOST: (
        "your call removed or replaced {subjects}, which git ignores and you did not write."
    ),
    notices.IGNORED_LOST_IN_CALL: (
        "{subjects}, which git ignores and you did not write, lost content while your command ran."
    ),
    notices.IGNORED_WENT: "the worktree that you removed held {subjects}, which git ignores.",
    notices.NOT_SAVED: "no copy of {subjects} was saved: {text}.",
    notices.TRUNK_CHANGED: "{text} has changed your task's {subjects}.",
    notices.PERSON_EDITED: (
        "your person changed {subjects}, where you have uncommitted work. Read {it} again."
    ),
    notices.BEGAN: "{who} began in this repository after you.",
    notices.HEAD_MOVED: "{who} moved HEAD in {subjects} to {text}.",
    notices.HOOKS_DISPLACED: "git no longer runs all of taskfence's hooks, which check commits.",
    notices.SETTINGS_LOST: "taskfence's hooks are gone from {subjects}: a client is unguarded.",
    notices.OUTDATED: "another version of taskfence wrote {subjects}, so some guards may not fire.",
    notices.NOT_CHECKED: "could not check what your command changed, or save it: {text}",
    "request": "{who} asks you for a change to {subjects}{quote}",
    "withdraw": "{who} has closed your request for {subjects}. Look at {that file} for the answer.",
    "lend": "{who} lent you {subjects}; you may write {it} now.",
    "end_loan": "{who} ended your loan of {subjects}.",
    "deliver": "{who} delivered {task} {subjects}.",
    "integrate": "{who} integrated your {task} {subjects}.",
    "propose": "{who} put your {task} {subjects} on the branch {text}, for a pull request.",
    notices.SUPERSEDED: "a rival of your {task} {subjects} was chosen, so yours {has} ended.",
    "close": "your {task} {subjects} {has} landed, and {is} closed.",
    "send_back": "{who} could not integrate your {task} {subjects}{quote}",
    "escalate": "{who} needs your decision on {task} {subjects}{quote}",
    "decide": "{who} has decided on your {task} {subjects}{quote}",
    "handover": "{who} offers you {task} {subjects}{quote}",
    "claim": "{who} holds {task} {subjects} now, and you no longer do.",
    "release": "{who} released your {task} {subjects}.",
}
# Each word for one subject, and for several.
_AGREEING = {
    "it": "them",
    "is": "are",
    "has": "have",
    "holds": "hold",
    "task": "tasks",
    "that file": "those files",
}
_LOSSES = (*notices.RECORDED_LOSSES, notices.UNDONE)
_INTO_A_FOLDER = "If still needed, to get {it} into a new folder"
_TO_RESTORE = {
    notices.REWORKED: "Only if that was wrong, to take it back",
    **dict.fromkeys(
        (notices.UNDONE, notices.RESTORED_OVER),
        "Leave it so. Only if you are asked to bring it back",
    ),
    **dict.fromkeys(
        (notices.IGNORED_LOST, notices.IGNORED_LOST_IN_CALL),
        "Unless that was meant, bring {it} back",
    ),
    **dict.fromkeys(
        notices.CALLERS_LOSSES, "Unless that was meant, put that back and keep your change"
    ),
    notices.LEFT_STASHED: "Unless that was asked for, put that back",
    notices.DISCARDED: "If you still need it",
    notices.LOST: "Otherwise, to bring it back",
    notices.LOST_IN_TWO_CALLS: "Unless your own command did it, bring it back",
}

# One notice in words, and what to do about it.
Remark = tuple[str, list[Hint]]


def remarks(told: Iterable[Notice], spell: Callable[[str], str]) -> list[Remark]:
    """`spell` gives an absolute path as the reader would type it."""
    groups: dict[tuple[str, str, str, bool], dict[str, list[Notice]]] = {}
    for notice in told:
        who = "" if notice.kind in notices.OF_SHARING else notice.who
        group = groups.setdefault((notice.kind, who, notice.text, not notice.change), {})
        subject = spell(notice.subject) if notice.subject[:1] == "/" else notice.subject
        group.setdefault(subject, []).append(notice)
    # A loss is never the notice that is left out.
    losses = [group for (kind, *_), group in groups.items() if kind in _LOSSES]
    rest = [group for group in groups.values() if group not in losses]
    made = [_remark(group) for group in (losses + rest)[: max(_MOST_REMARKS, len(losses))]]
    if more := len(groups) - len(made):
        look = Hint("To see them", taskfence("log"), taskfence("saves"))
        made.append((f"{more} more things have happened.", [look]))
    return made


def way_back(loss_ids: Iterable[int]) -> tuple[str, ...]:
    ids = dict.fromkeys(map(str, loss_ids))
    return taskfence("restore", *(word for each in ids for word in ("--lost", each)))


def commit_warning(authors: Mapping[str, Author]) -> str:
    """`authors` are by path."""
    labels = list(dict.fromkeys(each.label for each in authors.values()))
    text = (
        f"warning: this commit holds lines of {listed(labels)}, still working in "
        f"{listed(list(authors))}. They may be half done."
    )
    own = Hint("To commit only your own lines", taskfence("commit", "--of", "person", "-m", BLANK))
    return with_hints(printable(text), [own])


def as_warnings(told: Iterable[Notice]) -> str:
    """For a person's terminal."""
    return "".join(
        with_hints(f"taskfence: {text}", hints) + "\n" for text, hints in remarks(told, str)
    )


def _remark(group: dict[str, list[Notice]]) -> Remark:
    told = [notice for each in group.values() for notice in each]
    first, names = told[0], list(dict.fromkeys(each.who for each in told))
    words = {one: many if len(group) > 1 else one for one, many in _AGREEING.items()}
    sentence = _SENTENCES[first.kind].format(
        who=listed(names, _MOST_SHARERS) or "somebody",
        has_or_have="have" if names[1:] else "has",
        subjects=listed(list(group)),
        text=first.text,
        quote=f': "{cut_short(first.text, _LONGEST_QUOTE)}"' if first.text else ".",
        lines=counted(sum(each.count for each in told), "line"),
        **words,
    )
    if first.text and first.kind in _LOSSES:
        sentence += f" No copy of it was saved: {first.text}."
    sentence += _shown("Gone", [line for each in told for line in each.lines])
    sentence += _shown("Removed earlier, and now back", [x for each in told for x in each.revived])
    purpose = _TO_RESTORE.get(first.kind, "To bring it back")
    purpose = (_INTO_A_FOLDER if _is_homeless(first) else purpose).format(**words)
    hint = _way_back(purpose, group) or _next(first, next(iter(group)))
    return printable(sentence), [hint] if hint else []


def _shown(title: str, lines: Sequence[str]) -> str:
    quoted = [quotation(cut_short(line, _LONGEST_LINE)) for line in lines[:_MOST_LINES]]
    return f" {title}: {listed([*quoted, *lines[_MOST_LINES:]], _MOST_LINES)}." if lines else ""


def _way_back(purpose: str, group: dict[str, list[Notice]]) -> Hint | None:
    """A whole version is offered only where no lines were recorded, as for an ignored file."""
    told = [notice for each in group.values() for notice in each]
    kind, changes = told[0].kind, dict.fromkeys(each.change for each in told if each.change)
    if changes and kind == notices.UNDONE:
        undos = (taskfence("undo", "--change", str(each)) for each in reversed(changes))
        return Hint(purpose, *undos)
    if changes:
        return Hint(purpose, way_back(changes))
    if not (saved := {path: each[0] for path, each in group.items() if each[0].save}):
        return None
    save_ids = [each.save for each in saved.values()]
    into = ("--into", f"restored-{save_ids[0]}") if _is_homeless(told[0]) else ()
    if len(saved) > _MOST_TO_RESTORE_BY_NAME:
        folder = commonpath([dirname(each.subject) for each in told])
        return Hint(purpose, taskfence("restore", folder, *into))
    return Hint(purpose, taskfence("restore", *saved, *from_options(save_ids), *into))


def _is_homeless(notice: Notice) -> bool:
    return notice.is_homeless or notice.kind == notices.IGNORED_WENT


def from_options(save_ids: Iterable[str]) -> list[str]:
    return [word for save_id in save_ids for word in ("--from", save_id)]


def _next(notice: Notice, subject: str) -> Hint | None:
    match notice.kind:
        case "request":
            return Hint("Once you have answered it", taskfence("request", subject, "--withdraw"))
        case "deliver":
            return Hint("To integrate it", taskfence("integrate", subject))
        case "send_back":
            return Hint("To see why, and what to do", taskfence("brief"))
        case "escalate":
            return Hint("To answer", taskfence("decide", subject, "--note", BLANK))
        case "handover":
            return Hint("To take it", taskfence("claim", subject))
        case notices.PERHAPS_LOST:
            return Hint("If you need it, to see its saved versions", taskfence("saves", subject))
        case notices.STASH_DROPPED:
            return Hint("Unless that was meant, to get it back", ("git", "stash", "store", subject))
        case notices.TRUNK_CHANGED:
            return Hint("To bring that in", ("git", "merge", "--no-edit", notice.text))
        case notices.SETTINGS_LOST:
            return Hint("If no stash or branch has them, to put them back", taskfence("init"))
        case notices.HOOKS_DISPLACED:
            return Hint("To put them back", taskfence("init"))
        case notices.OUTDATED:
            return Hint("To upgrade", taskfence("init"))
    return None
