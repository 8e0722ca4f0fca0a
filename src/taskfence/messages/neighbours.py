"""What a conversation is told when its script trips over another's unfinished work."""

from collections.abc import Mapping

from taskfence.core.authorship import Author
from taskfence.core.hints import Hint, taskfence, with_hints
from taskfence.core.text import BLANK, listed, printable, quoted

_MOST_WORDS = 12


def half_done(authors: Mapping[str, Author], command: str) -> str:
    """`authors` are by path. The `command` is repeated if it is plain words."""
    labels = list(dict.fromkeys(each.label for each in authors.values()))
    text = (
        f"taskfence: this output names {listed(list(authors))}, where {listed(labels, 2)} "
        f"{'is' if len(labels) == 1 else 'are'} still working. That work may be half done, so "
        "leave any failure in it to its author."
    )
    words = command.split()
    is_plain = "\n" not in command and all(quoted(word) == word for word in words)
    is_plain = is_plain and 0 < len(words) <= _MOST_WORDS and "=" not in words[0]
    trial = taskfence("try", "--", *(words if is_plain else [BLANK]))
    return with_hints(printable(text), [Hint("To run it on HEAD and your own work alone", trial)])
