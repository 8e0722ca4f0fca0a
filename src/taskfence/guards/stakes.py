"""Whose lines a write or a commit would take, by conversation. Paths here are absolute."""

from __future__ import annotations

from taskfence.core.lines.recording import lasting, others_work_in
from taskfence.core.ownership import Content
from taskfence.git.texts import Texts
from taskfence.guards.file_lines import compact
from taskfence.guards.work import Work

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterable, Mapping, Sequence

    from taskfence.core.work import Owner
    from taskfence.git.process import Git
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.guards.file_lines import Stakes
    from taskfence.store.record.files import File

    ByConversation = dict[str, list[str]]


class NewContents(Content):
    """What a command is about to write. None is a deletion."""

    def __init__(
        self, guarded: GuardedCheckout, writer: str, contents: Mapping[str, bytes | None]
    ) -> None:
        self._guarded, self._writer, self._contents = guarded, writer, contents

    def lines_at_stake(self, path: str, among: Sequence[str]) -> ByConversation | None:
        file = self._guarded.files.get(f"{self._guarded.checkout.root}/{path}")
        if file is None or file.path not in self._contents:
            return None
        return of_write(self._guarded, file, self._contents[file.path], self._writer)


def of_write(
    home: GuardedCheckout, before: File, content: bytes | None, writer: str
) -> ByConversation:
    """The lines that `content` changes or drops, of a file as it was last seen."""
    lines = Work(home).as_last_seen([before])[before.path]
    return _by_conversation(lines.at_stake(content, writer))


def of_staged(
    guarded: GuardedCheckout, git: Git, name: str, among: Collection[str]
) -> ByConversation | None:
    """These conversations' lines in the index that `git` sees."""
    path = f"{guarded.checkout.root}/{name}"
    if not (lines := Work(guarded).of([path]).get(path)):
        return None
    staged = compact(Texts(git).staged([name])[name])
    found = others_work_in(lines.weave, staged, lambda each: lines.owner(each).is_among(among))
    return _by_conversation(lines.by_owner(found))


def of_files(home: GuardedCheckout, files: Sequence[File]) -> dict[str, list[Owner]]:
    """Those who have any lines in each of these files, which have just been looked at."""
    return {
        path: lines.owners_of(lasting(lines.weave))
        for path, lines in Work(home).as_last_seen(files).items()
    }


def _by_conversation(stakes: Iterable[Stakes]) -> ByConversation:
    found: ByConversation = {}
    for each in stakes:
        for author in each.owner.authors:
            found.setdefault(author.conversation, []).extend(stake.line for stake in each.lines)
    return found
