"""The files of `hooks/`, with their `@PLACEHOLDERS@` filled in."""

import re
from pathlib import Path

import taskfence

PACKAGE = Path(taskfence.__file__).parent


def render(name: str, **values: str) -> str:
    shipped = PACKAGE / "hooks"
    folder = shipped if shipped.is_dir() else PACKAGE.parents[1] / "hooks"  # An editable install.
    text = (folder / name).read_text(encoding="utf-8")
    return re.sub(r"@([A-Z]+)@", lambda found: values[found[1].lower()], text)
