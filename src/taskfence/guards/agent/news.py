"""What a conversation has yet to be told. Each notice is given out once."""

from __future__ import annotations

from taskfence.core import notices
from taskfence.core.actor import generated_name
from taskfence.core.notices import Notice
from taskfence.store.conversations import presence
from taskfence.store.installation import lapses

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.messages.notices import Remark
    from taskfence.store.conversations.records import Conversation

_MOST_REMEMBERED = 300
_LAPSE = "lapse: "


def collect(
    guarded: GuardedCheckout, conversation: str, is_integrator: Callable[[], bool]
) -> list[Notice]:
    conversations = guarded.conversations
    me = conversations.get(conversation)
    if me is None or not (me.inbox or _untold(guarded, me) or _trunk_has_moved(guarded, me)):
        return []
    with guarded.authors:
        me = conversations.edit(conversation)
        found = _with_losses_reviewed(guarded, me, [Notice(**fields) for fields in me.inbox])
        for name, key, fields in _untold(guarded, me):
            me.told = (*me.told[-_MOST_REMEMBERED:], key)
            if name != guarded.board.integrator or is_integrator():
                found.append(Notice(**fields))
        old_trunk = me.trunk if _trunk_has_moved(guarded, me) else ""
        me.inbox, me.trunk = (), guarded.cache.trunk
    return found + (_changed_on_trunk(guarded, me.name, old_trunk) if old_trunk else [])


def check_installation(guarded: GuardedCheckout, conversation: str) -> None:
    """Tell it once of each lapse, and again if that is mended and comes back."""
    found = {f"{_LAPSE}{each.kind} {each.subject}": each for each in lapses(guarded.checkout)}
    with guarded.conversations as conversations:
        me = conversations.edit(conversation)
        for key in found.keys() - me.told:
            conversations.post(conversation, found[key])
        me.told = (*(told for told in me.told if not told.startswith(_LAPSE)), *found)


def in_words(guarded: GuardedCheckout, found: Collection[Notice], here: str) -> list[Remark]:
    from taskfence.core.layout import is_inside
    from taskfence.git.suggestions import Suggestions
    from taskfence.messages.notices import remarks

    checkout = guarded.checkout
    suggest = Suggestions(checkout, here)

    def spell(path: str) -> str:
        is_near = path != checkout.root and is_inside(path, checkout.root)
        return suggest.path(checkout.relative(path)) if is_near else path

    def placed(notice: Notice) -> Notice:
        is_from_root = notice.kind in notices.ABOUT_PATHS_FROM_ROOT
        return (
            notice.replace(subject=f"{checkout.root}/{notice.subject}") if is_from_root else notice
        )

    return remarks(map(placed, found), spell)


def _with_losses_reviewed(
    guarded: GuardedCheckout, me: Conversation, inbox: list[Notice]
) -> list[Notice]:
    """Only a file's first loss took the reader's work. It may be back, or written over, since."""
    authors, reviewed, lost = guarded.authors, [], set()
    for notice in inbox:
        if notice.save and notice.subject in lost:
            continue
        if notice.save and notice.kind != notices.ADDED_TO:
            if authors.holds_save(notice.subject, notice.save):
                continue
            lost.add(notice.subject)
            if authors.is_written_over(authors.author(me.id), notice.subject, notice.save):
                notice = notice.replace(is_written_over=True)
        reviewed.append(notice)
    return reviewed


def _untold(guarded: GuardedCheckout, me: Conversation) -> list[tuple[str, str, dict[str, Any]]]:
    """The ledger's news for each name that it may go by. What came before it is in its brief."""
    names = {me.name or guarded.board.integrator, generated_name(me.id)}
    found = [
        (name, key, fields)
        for name in names
        for key, at, fields in guarded.cache.news(name)
        if at >= me.first_seen and key not in me.told
    ]
    # A subagent that only goes by its parent's name leaves the parent's news alone.
    if found and "/" in me.id and not presence.binding(guarded.checkout, me.id):
        return [news for news in found if news[0] == generated_name(me.id)]
    return found


def _trunk_has_moved(guarded: GuardedCheckout, me: Conversation) -> bool:
    return me.trunk != guarded.cache.trunk and bool(guarded.board.tasks_of(me.name))


def _changed_on_trunk(guarded: GuardedCheckout, name: str, old: str) -> list[Notice]:
    """An owner's paths that the integration branch has changed, and that its worktree lacks."""
    from taskfence.git import objects

    board, git, trunk = guarded.board, guarded.checkout.git, guarded.cache.trunk
    holdings = filter(None, map(board.holding, board.tasks_of(name)))
    homes = {each.task: guarded.checkout.worktree(each.worktree) for each in holdings}
    if not any(homes.values()) or not objects.commit_id(git, old):
        return []
    changed, found = objects.changed_paths(git, old, trunk), []
    for task, home in homes.items():
        own = [path for path in changed if any(h.task == task for h, _ in board.claims_on(path))]
        lacking = set(objects.changed_paths(home.git, "HEAD", trunk)) if home and own else set()
        found += [
            Notice(notices.TRUNK_CHANGED, path, text=guarded.cache.branch)
            for path in own
            if path in lacking
        ]
    return found
