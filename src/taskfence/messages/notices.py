"""Notices in words: a few lines each, however many files they are about."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from posixpath import commonpath, dirname

from taskfence.core import notices
from taskfence.core.authorship import Author
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.notices import Notice
from taskfence.core.text import BLANK, cut_short, listed, printable

_MOST_TO_RESTORE_BY_NAME = 20
_MOST_REMARKS = 10
_LONGEST_QUOTE = 200
_SHARING = "`taskfence commit`, `undo`, `diff` and `try` take only your own lines."
_SENTENCES = {
    notices.EDITED: "{who} has work in {subjects} too now, beside yours. " + _SHARING,
    notices.REACHED: "{subjects}, in your worktree, changed while {who} ran a command outside it.",
    notices.JOINED: "{subjects} also holds uncommitted work of {who}. Keep that intact. "
    + _SHARING,
    notices.TAKEN: "{who} took {subjects} over from you, and may now destroy your lines there.",
    notices.REWORKED: "{who} changed or removed lines of yours in {subjects}. Read it again.",
    notices.UNDONE: "{who} undid your work in {subjects}.",
    notices.COMMITTED: "{who} committed your work in {subjects}, as {text}.",
    notices.OVERWRITTEN: "{who} overwrote or removed your uncommitted work in {subjects}.",
    notices.LOST_IN_CALL: "your uncommitted work in {subjects} changed while {who} ran a command.",
    notices.LOST_IN_TWO_CALLS: (
        "your uncommitted work in {subjects} changed while both you and {who} ran a command."
    ),
    notices.LOST: (
        "your uncommitted work in {subjects} is gone, and no conversation's call was running. "
        "If your person did this, leave it."
    ),
    notices.ADDED_TO: (
        "{subjects} changed while {who} ran a command. Your lines are all there. Read it again."
    ),
    notices.CHANGED_IN_YOUR_CALL: (
        "{subjects} changed while your command ran, and holds uncommitted work of {who}, who has "
        "been told. Leave it to them, and if your command did it, keep it off that file."
    ),
    notices.PERHAPS_LOST: (
        "{who} overwrote or removed {subjects}, which a command of yours may have written."
    ),
    notices.FOREIGN_WRITE: "{subjects} changed while your command ran, and is not yours to write.",
    notices.WAS_NOT_SAVED: (
        "{subjects} changed while your command ran, and no copy of the uncommitted work that it "
        "held was saved: {text}. Tell your person."
    ),
    notices.RECORD_LOST: (
        "the record of who wrote what was damaged or missing, and has been begun again. Earlier "
        "uncommitted work has no author now, and its saves are all there. If you held a task and "
        "are refused its files, claim it again."
    ),
    notices.IGNORED_LOST: (
        "your call removed or replaced {subjects}, which git ignores and you did not write."
    ),
    notices.IGNORED_WENT: "the worktree that you removed held {subjects}, which git ignores.",
    notices.NOT_SAVED: "no copy of {subjects} was saved: {text}.",
    notices.TRUNK_CHANGED: "{text} has changed your task's {subjects}.",
    notices.HEAD_MOVED: "{who} moved HEAD in {subjects} to {text}.",
    notices.HOOKS_DISPLACED: "git no longer runs all of taskfence's hooks, which check commits.",
    notices.SETTINGS_LOST: "taskfence's hooks are gone from {subjects}: a client is unguarded.",
    notices.OUTDATED: "another version of taskfence wrote {subjects}, so some guards may not fire.",
    notices.NOT_CHECKED: "could not check what your command changed, or save it: {text}",
    "request": "{who} asks you for a change to {subjects}{quote}",
    "withdraw": "{who} has closed your request for {subjects}. Look at the file for the answer.",
    "lend": "{who} lent you {subjects}; you may write it now.",
    "end_loan": "{who} ended your loan of {subjects}.",
    "deliver": "{who} delivered task {subjects}.",
    "integrate": "{who} integrated your task {subjects}.",
    "propose": "{who} put your task {subjects} on the branch {text}, for a pull request.",
    notices.SUPERSEDED: "a rival of your task {subjects} was chosen, so yours has ended.",
    "close": "your task {subjects} has landed, and is closed.",
    "send_back": "{who} could not integrate your task {subjects}{quote}",
    "escalate": "{who} needs your decision on task {subjects}{quote}",
    "decide": "{who} has decided on your task {subjects}{quote}",
    "handover": "{who} offers you task {subjects}{quote}",
    "claim": "{who} holds task {subjects} now, and you no longer do.",
    "release": "{who} released your task {subjects}.",
}
_LOSSES = (
    notices.OVERWRITTEN,
    notices.REWORKED,
    notices.UNDONE,
    notices.LOST_IN_CALL,
    notices.LOST_IN_TWO_CALLS,
    notices.LOST,
)
_TO_RESTORE = {
    notices.REWORKED: "Only if that was wrong, to take it back",
    notices.UNDONE: "Leave it so. Only if you are asked to bring it back",
    notices.IGNORED_LOST: "Unless that was meant, bring it back",
    notices.IGNORED_WENT: "If it is still needed, to get it into a new folder",
    notices.LOST: "Otherwise, to bring it back",
    notices.LOST_IN_TWO_CALLS: "Unless your own command did it, bring your version back",
}

# One notice in words, and what to do about it.
Remark = tuple[str, list[Hint]]


def remarks(told: Iterable[Notice], spell: Callable[[str], str]) -> list[Remark]:
    """`spell` gives an absolute path as the reader would type it."""
    groups: dict[tuple[str, str, str, bool], dict[str, Notice]] = {}
    for notice in told:
        group = groups.setdefault(
            (notice.kind, notice.who, notice.text, notice.is_written_over), {}
        )
        group[spell(notice.subject) if notice.subject[:1] == "/" else notice.subject] = notice
    # A loss is never the notice that is left out.
    losses = [group for group in groups.values() if any(map(_is_loss, group.values()))]
    rest = [group for group in groups.values() if group not in losses]
    made = [_remark(group) for group in (losses + rest)[: max(_MOST_REMARKS, len(losses))]]
    if more := len(groups) - len(made):
        look = Hint("To see them", taskfence("log"), taskfence("saves"))
        made.append((f"{more} more things have happened.", [look]))
    return made


def restore_beside(paths: Iterable[str], save_ids: Sequence[str]) -> Hint:
    purpose = (
        "Another conversation has written it since. To get your version in a folder, "
        "edit in what is missing, and then remove that folder"
    )
    into = ("--into", f"restored-{save_ids[0]}")
    return Hint(purpose, taskfence("restore", *paths, *_from(save_ids), *into))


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


def _is_loss(notice: Notice) -> bool:
    return notice.kind in _LOSSES


def _remark(group: dict[str, Notice]) -> Remark:
    notice = next(iter(group.values()))
    quote = f': "{cut_short(notice.text, _LONGEST_QUOTE)}"' if notice.text else "."
    sentence = _SENTENCES[notice.kind].format(
        who=notice.who or "somebody", subjects=listed(list(group)), text=notice.text, quote=quote
    )
    if notice.text and notice.kind in _LOSSES:
        sentence += f" No copy of it was saved: {notice.text}."
    saved = {path: each for path, each in group.items() if each.save}
    hint = (
        _restore(notice.kind, saved, list(group.values()))
        if saved
        else _next(notice, next(iter(group)))
    )
    return printable(sentence), [hint] if hint else []


def _restore(kind: str, saved: dict[str, Notice], group: list[Notice]) -> Hint:
    purpose = _TO_RESTORE.get(kind, "To bring your version back")
    save_ids = [each.save for each in saved.values()]
    if group[0].change:
        changes = dict.fromkeys(each.change for each in group)
        return Hint(purpose, *(taskfence("undo", "--change", str(each)) for each in changes))
    if group[0].is_written_over:
        return restore_beside(saved, save_ids)
    into = ("--into", f"restored-{save_ids[0]}") if kind == notices.IGNORED_WENT else ()
    if len(saved) > _MOST_TO_RESTORE_BY_NAME:
        folder = commonpath([dirname(each.subject) for each in group])
        return Hint(purpose, taskfence("restore", folder, *into))
    return Hint(purpose, taskfence("restore", *saved, *_from(save_ids), *into))


def _from(save_ids: Iterable[str]) -> list[str]:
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
        case notices.TRUNK_CHANGED:
            return Hint("To bring that in", ("git", "merge", "--no-edit", notice.text))
        case notices.SETTINGS_LOST:
            return Hint("If no stash or branch has them, to put them back", taskfence("init"))
        case notices.HOOKS_DISPLACED:
            return Hint("To put them back", taskfence("init"))
        case notices.OUTDATED:
            return Hint("To upgrade", taskfence("init"))
    return None
