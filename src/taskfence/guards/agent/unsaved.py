"""A call is about to destroy files of which no copy could be saved."""

import os
from collections.abc import Collection, Sequence

from taskfence.core import notices, safeguards
from taskfence.core.authorship import own_among
from taskfence.core.hints import Hint, taskfence
from taskfence.core.notices import Notice
from taskfence.core.reasons.writes import WouldLoseUnsaved
from taskfence.core.text import BLANK
from taskfence.errors import Refused, refused
from taskfence.git import working_tree
from taskfence.git.suggestions import MOST_ARGUMENTS, Suggestions
from taskfence.guards.agent.hook_call import HookCall
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.guards.facts import CheckoutFacts
from taskfence.store.record.files import File
from taskfence.store.saves.copies import BOUNDS, TOO_MANY


def refuse_or_tell(
    hook: HookCall, guarded: GuardedCheckout, files: Sequence[File], are_uncommitted: bool = False
) -> None:
    """Git is asked which of them are uncommitted, unless the caller knows."""
    paths = [file.path for file in files]
    uncommitted = set(paths) if are_uncommitted else working_tree.uncommitted_among(paths)
    at_stake = [file for file in files if file.path in uncommitted]
    actor = hook.actor(guarded)
    facts, authors = CheckoutFacts(guarded, actor), guarded.authors.of(uncommitted)

    def may_go(file: File, takes_count: bool) -> bool:
        writers = authors.get(file.path, [])
        is_own = bool(writers) and own_among(actor, writers) == writers and file.is_one_authors
        is_own = is_own or (takes_count and facts.was_taken(guarded.checkout.relative(file.path)))
        return safeguards.may_sweep_unsaved(guarded.board, is_own, file.unsaved in BOUNDS)

    swept = [f for f in at_stake if f.path in hook.swept and not may_go(f, takes_count=False)]
    # Whoever takes a file expects a save of it, so a take serves only for too many to name.
    if len(swept) > MOST_ARGUMENTS:
        swept = [file for file in swept if not may_go(file, takes_count=True)]
    if swept:
        raise _refusal(guarded, swept, hook.call.cwd)
    crowd = [file.path for file in at_stake if file.unsaved == TOO_MANY]
    if len(crowd) > MOST_ARGUMENTS:
        at_stake = [file for file in at_stake if file.unsaved != TOO_MANY]
        folder = os.path.commonpath([min(crowd), max(crowd)])
        hook.notices.append(Notice(notices.NOT_SAVED, folder, text=TOO_MANY))
    hook.notices += [Notice(notices.NOT_SAVED, file.path, text=file.unsaved) for file in at_stake]


def refuse_or_tell_of_ignored(
    hook: HookCall, guarded: GuardedCheckout, files: Sequence[File], swept: Collection[str]
) -> None:
    """No stash is offered, since that would put their secrets into the git directory."""
    lost = [file for file in files if file.path in swept]
    if lost and not safeguards.may_sweep_unsaved(guarded.board, False, False):
        typed = [os.path.relpath(file.path, hook.call.cwd) for file in lost]
        move = ("mv", "-n", "--", *typed[:MOST_ARGUMENTS], BLANK)
        keep = Hint("To keep them, move them to a folder that your command leaves alone", move)
        raise refused(WouldLoseUnsaved(typed, lost[0].unsaved), keep)
    hook.notices += [Notice(notices.NOT_SAVED, file.path, text=file.unsaved) for file in files]


def _refusal(guarded: GuardedCheckout, files: Sequence[File], here: str) -> Refused:
    suggest = Suggestions(guarded.checkout, here)
    names = [guarded.checkout.relative(file.path) for file in files]
    folder = os.path.commonpath(names) or "."
    are_many = len(names) > MOST_ARGUMENTS
    typed = [suggest.path(name) for name in ([folder] if are_many else names)]
    stash = ("git", "--literal-pathspecs", "stash", "push", "--include-untracked", "--", *typed)
    keep = Hint("To put them safely into a stash, after which your command passes", stash)
    take = Hint("If they are too many to name, and must go for good", taskfence("take", *typed))
    return refused(WouldLoseUnsaved(names, files[0].unsaved), keep, take if are_many else None)
