"""A script has failed in a file that another conversation is still writing.

Whoever ran it would otherwise set about mending work that is only half done.
"""

from __future__ import annotations

import os

from taskfence.core.authorship import WORKING, is_stranger
from taskfence.store.record.conversations import TOLD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

    from taskfence.clients.payloads import ToolCall
    from taskfence.core.authorship import Author
    from taskfence.guards.checkouts import GuardedCheckout


def remark(guarded: GuardedCheckout, call: ToolCall, roots: Collection[str]) -> str:
    """Once for each author and file. `roots` are the checkouts in which the script ran."""
    conversations = guarded.conversations
    if not (others := [each for each in conversations.recent() if each.id != call.conversation]):
        return ""
    me, output = conversations.author(call.conversation), call.result.output
    written = {path for each in others for path in guarded.files.stamps_of_work(each.id)}
    mentioned = (path for path in written if os.path.basename(path) in output)
    files = filter(None, map(guarded.files.get, mentioned))
    named = [f.path for f in files if f.root in roots and _is_named(f.path, output, call.folder)]
    told = conversations.recall(me.conversation, TOLD) if named else set()

    def untold(verified: bool) -> dict[str, Author]:
        return {
            path: each
            for path, authors in sorted(guarded.authors.of(named, verified).items())
            for each in authors
            if each.state == WORKING and is_stranger(me, each) and _key(each, path) not in told
            if not (each.is_unsure or each.is_pending)
        }

    if not (named and untold(verified=False) and (found := untold(verified=True))):
        return ""
    from taskfence.git.suggestions import Suggestions
    from taskfence.messages.neighbours import half_done

    conversations.remember(me.conversation, TOLD, (_key(a, path) for path, a in found.items()))
    spell, root = Suggestions(guarded.checkout, call.cwd).path, guarded.checkout.root
    authors = {spell(os.path.relpath(path, root)): author for path, author in found.items()}
    return half_done(authors, call.command if call.folder == call.cwd else "")


def _is_named(path: str, output: str, folder: str) -> bool:
    """A short spelling may be another file's, as seen from the folder where the script ran."""
    from taskfence.core.mentions import mentions

    meant = (os.path.join(folder, spelled) for spelled in mentions(output, path))
    return any(each == path or not os.path.lexists(each) for each in meant)


def _key(author: Author, path: str) -> str:
    return f"half done: {author.conversation} {path}"
