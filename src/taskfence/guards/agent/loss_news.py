"""What a conversation and its person are told of losses, as those stand when they are told."""

from __future__ import annotations

import os

from taskfence.core import notices
from taskfence.core.authorship import session_of
from taskfence.core.layout import is_secret
from taskfence.core.lines import mending, text
from taskfence.core.text import paragraphs
from taskfence.core.work import PERSON
from taskfence.guards import losses
from taskfence.messages.losses import cause_of_loss, loss_for_a_person
from taskfence.store.record.losses import Losses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Sequence

    from taskfence.core.notices import Notice
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.store.record.losses import FileLoss

_MOST_SHOWN = 3


def as_they_stand(guarded: GuardedCheckout, inbox: Sequence[Notice]) -> list[Notice]:
    """Without the notices of lines that are back, and with the lines that the others are about."""
    found = [
        _as_it_stands(guarded, each) if each.change and each.kind != notices.UNDONE else each
        for each in inbox
    ]
    harmed = {each.subject for each in inbox if each.kind in notices.AUTHORS_LOSSES}
    return [
        each
        for each in filter(None, found)
        if not (each.kind == notices.ADDED_TO and each.subject in harmed)  # "All are there."
    ]


def _as_it_stands(guarded: GuardedCheckout, notice: Notice) -> Notice | None:
    loss = Losses(guarded.record).get(notice.change, notice.subject)
    if loss is None or losses.is_mended(guarded, loss):
        return None
    notice = notice.replace(count=loss.lines)
    if not os.path.isdir(loss.root):
        notice = notice.replace(change=0, save=loss.save, is_homeless=True)
    if notice.kind not in notices.CALLERS_LOSSES or not loss.damage or loss.damage.left:
        return notice
    file = guarded.files.get(loss.path)
    if is_secret(loss.path) or (file and file.is_private):  # Even where git does not ignore it.
        return notice
    rows = mending.rows(losses.text_before(guarded, loss))
    if lost := [rows[i] for i in loss.damage.lost if i < len(rows) and rows[i][:1] != b"\0"]:
        return notice.replace(lines=list(map(text.shown, lost)))
    revived = {each for _, each in loss.damage.revived}
    back = (
        row for row in mending.rows(losses.on_disk(loss.path)) if mending.checksum(row) in revived
    )
    return notice.replace(revived=[text.shown(row) for row in back if row[:1] != b"\0"])


def in_a_persons_words(guarded: GuardedCheckout, session: str, loss_ids: Collection[int]) -> str:
    """Those of these losses that stand, and that the session's work or call had a part in."""
    conversations = guarded.conversations

    def is_of_the_session(conversation: str) -> bool:
        heir = conversations.heir(conversation)
        return heir is not None and session_of(heir.id) == session

    def concerns(loss: FileLoss) -> bool:
        return loss.id in loss_ids and any(map(is_of_the_session, (*loss.whose, *loss.makers)))

    def name(conversation: str) -> str:
        is_person = conversation == PERSON.conversation
        return "you" if is_person else conversations.author(conversation).label

    def in_words(loss: losses.Loss) -> str:
        whose = [*map(name, loss.whose)]
        cause = cause_of_loss([*map(name, loss.by)], loss.is_stashed)
        return loss_for_a_person(whose, cause, loss.paths, loss.lines, loss.way_back)

    found = losses.standing(guarded, concerns)
    told = list(map(in_words, found[-_MOST_SHOWN:]))
    more = f"`taskfence status` lists {len(found) - len(told)} more." if found[_MOST_SHOWN:] else ""
    return paragraphs(*told, more)
