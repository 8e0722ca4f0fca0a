"""A script has written where the contracts do not let it: telling it so, and how to undo that."""

import time
from collections.abc import Sequence

from taskfence.core import acts, notices
from taskfence.core.actor import Actor
from taskfence.core.hints import Hint
from taskfence.core.notices import Notice
from taskfence.core.ownership import WRONG_WORKTREE
from taskfence.core.reasons.writes import ForeignWrite
from taskfence.git import working_tree
from taskfence.git.suggestions import MOST_ARGUMENTS
from taskfence.guards.checkouts import GuardedCheckout
from taskfence.store.record import journal

_MOST_TO_TELL = 50


def blame(guarded: GuardedCheckout, actor: Actor, names: Sequence[str], here: str) -> str:
    """What to tell the model. Nothing, if a claim or a loan has made the writes fair since."""
    checkout, me = guarded.checkout, actor.conversation
    fence = guarded.fence(Actor(actor.name, actor.is_integrator))
    if not (violations := fence.verdict_on(acts.STAGE, sorted(names))):
        return ""
    _tell_residents(
        guarded, me, [each.path for each in violations if each.reason == WRONG_WORKTREE]
    )
    denial, dirty = guarded.denial(actor, violations, here), working_tree.dirty_paths(checkout.git)
    suggest, root = denial.suggest, checkout.root
    present = [name for name in denial.paths if name in dirty]
    own = [name for name in present if guarded.authors.is_stray_of(me, f"{root}/{name}")]
    new = [name for name in own if dirty[name] == working_tree.UNTRACKED]
    spoiled = [name for name in own if name not in new]
    undo = [suggest.restore("HEAD", spoiled)] if spoiled else []
    undo += [("rm", "--", *map(suggest.path, new[:MOST_ARGUMENTS]))] if new else []
    last = {
        name: guarded.files.latest_change(f"{root}/{name}", time.time()) for name in denial.paths
    }
    changed = [name for name, change in last.items() if change and not change.is_as_head]
    landed = sorted(set(changed).difference(working_tree.uncommitted_of(checkout, changed)))
    at_risk = [name for name in denial.paths if name not in own and name not in landed]
    refusal = denial.refusal(
        ForeignWrite(denial.verdict, landed, at_risk),
        Hint("If your command did this, undo it (if not, leave it)", *undo) if undo else None,
    )
    journal.add(guarded.record, "foreign_write", actor.name, refusal, door="tool", conversation=me)
    return f"taskfence: {refusal}"


def _tell_residents(guarded: GuardedCheckout, writer: str, names: Sequence[str]) -> None:
    """Files that were clean have no author to tell, but a worktree has those who work there."""
    conversations, root = guarded.conversations, guarded.checkout.root
    label = conversations.author(writer).label
    with guarded.record:
        for each in conversations.live() if names and guarded.checkout.name else ():
            if each.id != writer and root in (each.stands_in, *conversations.checkouts_of(each)):
                for name in names[:_MOST_TO_TELL]:
                    conversations.post(each.id, Notice(notices.REACHED, f"{root}/{name}", label))
