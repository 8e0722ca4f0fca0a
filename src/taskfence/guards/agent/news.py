"""What a conversation has yet to be told. Each notice is given out once."""

from __future__ import annotations

from taskfence.core import notices
from taskfence.core.actor import generated_name
from taskfence.core.authorship import is_subagent, session_of
from taskfence.core.notices import FOREIGN_WRITE, RECORD_LOST, Notice
from taskfence.store.record.conversations import SHOWN, TOLD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection
    from typing import Any

    from taskfence.core.actor import Actor
    from taskfence.guards.agent.hook_call import HookCall
    from taskfence.guards.checkouts import GuardedCheckout
    from taskfence.messages.notices import Remark
    from taskfence.store.record.conversations import Conversation

_LAPSE = "lapse: "


def take(hook: HookCall) -> list[str]:
    """All that the conversation has yet to be told, in words."""
    told = []
    for guarded in hook.checkouts.repositories:
        found, hook.notices = hook.notices, []
        found += collect(guarded, hook.call.conversation, lambda: hook.actor(guarded))  # noqa: B023
        # Its own row may have been carried into the new record, so that it did not seem new.
        if guarded.record.was_begun_again or any(n.kind == RECORD_LOST for n in found):
            found = [each for each in found if each.kind != RECORD_LOST]
            # One call may find the damage, and the next one its row missing.
            found += _once(guarded, hook.call.conversation, RECORD_LOST)
        if strays := {each.subject for each in found if each.kind == FOREIGN_WRITE}:
            told += _blamed_for(hook, strays)
            # A path that it is blamed for needs no second mention.
            found = [each for each in found if each.subject not in strays or each.save]
        remarks = in_words(hook.home or guarded, found, hook.call.cwd) if found else []
        if hook.offers_commands or any(hints for _, hints in remarks):
            told += _way_to(hook, guarded)
        if remarks:
            from taskfence.core.hints import with_hints

            told += [with_hints(f"taskfence: {text}", hints) for text, hints in remarks]
    return told


def for_the_person(guarded: GuardedCheckout, conversation: str) -> str:
    """The losses that this terminal had a part in, on either side, and has not shown yet."""
    session, conversations = session_of(conversation), guarded.conversations
    if not (unshown := conversations.losses_not_shown(session)):
        return ""
    from taskfence.guards.agent import loss_news

    conversations.remember(session, SHOWN, map(str, unshown))
    return loss_news.in_a_persons_words(guarded, session, unshown)


def check_installation(guarded: GuardedCheckout, conversation: str) -> None:
    """Tell it once of each lapse, and again if that is mended and comes back."""
    from taskfence.store import lapses

    found = {f"{_LAPSE}{each.kind} {each.subject}": each for each in lapses.of(guarded.checkout)}
    conversations = guarded.conversations
    with guarded.record:
        told = {key for key in conversations.recall(conversation, TOLD) if key.startswith(_LAPSE)}
        for key in found.keys() - told:
            conversations.post(conversation, found[key])
        conversations.remember(conversation, TOLD, found.keys() - told)
        conversations.forget(conversation, TOLD, told - found.keys())


def collect(
    guarded: GuardedCheckout, conversation: str, actor: Callable[[], Actor]
) -> list[Notice]:
    """`actor` may cost a git process, so it is called only for the integrator's news."""
    conversations = guarded.conversations
    me = conversations.get(conversation)
    if me is None or not (
        conversations.has_notices(me.id) or _untold(guarded, me) or _trunk_has_moved(guarded, me)
    ):
        return []
    with guarded.record:
        me = conversations.get(conversation) or me
        found = _of_lasting_work(guarded, me, _still_true(guarded, me))
        for name, key, fields in _untold(guarded, me):
            conversations.remember(me.id, TOLD, [key])
            if name != guarded.board.integrator or actor().is_integrator:
                found.append(Notice(**fields))
        if any(each.kind in notices.OF_SHARING for each in found):
            found += _once(guarded, me.id, notices.OWN_LINES)
        old_trunk = me.trunk if _trunk_has_moved(guarded, me) else ""
        conversations.empty_inbox(me.id)
        conversations.update(me.id, trunk=guarded.cache.trunk)
    return found + (_changed_on_trunk(guarded, me.name, old_trunk) if old_trunk else [])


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


def _once(guarded: GuardedCheckout, conversation: str, kind: str) -> list[Notice]:
    if kind in guarded.conversations.recall(conversation, TOLD):
        return []
    guarded.conversations.remember(conversation, TOLD, [kind])
    return [Notice(kind)]


def _blamed_for(hook: HookCall, paths: set[str]) -> list[str]:
    from taskfence.guards.agent.strays import blame
    from taskfence.guards.writes import by_checkout

    written = by_checkout(hook.checkouts, paths).items()
    told = (blame(each, hook.actor(each), list(names), hook.call.cwd) for each, names in written)
    return list(filter(None, told))


def _way_to(hook: HookCall, guarded: GuardedCheckout) -> list[str]:
    """A command of ours acts on the repository in which it runs."""
    from taskfence.core.hints import Hint, with_hints

    if hook.home and hook.home.is_of_its_clone(guarded):
        return []
    go = Hint("Before any command below", ("cd", guarded.checkout.root))
    return [with_hints("taskfence: this is about a repository that you are not in.", [go])]


def _still_true(guarded: GuardedCheckout, me: Conversation) -> list[Notice]:
    """What was lost may be back by now."""
    inbox = guarded.conversations.inbox(me.id)
    if not (harmed := {notice.subject for notice in inbox if notice.save or notice.change}):
        return inbox
    from taskfence.guards.agent import loss_news

    guarded.authors.observer.look_at_known(harmed)  # This withdraws whole versions that are back.
    return loss_news.as_they_stand(guarded, guarded.conversations.inbox(me.id))


def _of_lasting_work(
    guarded: GuardedCheckout, me: Conversation, inbox: list[Notice]
) -> list[Notice]:
    """Without news of work that was moved or joined, and has since been committed or undone."""
    paths = {each.subject for each in inbox if each.kind in (notices.MOVED, notices.EDITED)}
    authors = guarded.authors.of(paths, verified=True) if paths else {}

    def holds(notice: Notice) -> bool:
        there = {each.conversation for each in authors.get(notice.subject, ())}
        if notice.kind == notices.EDITED:
            return me.id in there and len(guarded.files.shares(notice.subject)) > 1
        return me.id in there or notice.kind != notices.MOVED

    return list(filter(holds, inbox))


def _untold(guarded: GuardedCheckout, me: Conversation) -> list[tuple[str, str, dict[str, Any]]]:
    """The ledger's news for each name that it may go by. What came before it is in its brief."""
    names = {me.name or guarded.board.integrator, generated_name(me.id)}
    found = [
        (name, key, fields)
        for name in names
        for key, at, fields in guarded.cache.news(name)
        if at >= me.first_seen
    ]
    told = guarded.conversations.recall(me.id, TOLD) if found else ()
    found = [news for news in found if news[1] not in told]
    # A subagent that only goes by its parent's name leaves the parent's news alone.
    if found and is_subagent(me.id) and not me.binding:
        return [news for news in found if news[0] == generated_name(me.id)]
    return found


def _trunk_has_moved(guarded: GuardedCheckout, me: Conversation) -> bool:
    return me.trunk != guarded.cache.trunk and bool(guarded.board.tasks_of(me.name))


def _changed_on_trunk(guarded: GuardedCheckout, name: str, old: str) -> list[Notice]:
    """An owner's paths that the integration branch has changed, and that its worktree lacks."""
    from taskfence.git import objects

    board, git, trunk = guarded.board, guarded.checkout.git, guarded.cache.trunk
    holdings = board.holdings_of(name)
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
