"""Drawing with rich, such that users' text is never read as markup or as an escape."""

import os

from rich.console import Console
from rich.text import Text

from taskfence.core.text import printable


def console() -> Console:
    # rich's own NO_COLOR keeps bold and dim, which are escapes too.
    plain = bool(os.environ.get("NO_COLOR"))
    return Console(
        markup=False, emoji=False, highlight=False, color_system=None if plain else "auto"
    )


def text(content: str, style: str = "") -> Text:
    return Text(printable(content), style=style)
