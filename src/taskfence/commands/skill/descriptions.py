"""The clients' own SKILL.md files, whose descriptions `skill list` shows."""

import os
import re
from contextlib import suppress

from taskfence.clients import skill_folders
from taskfence.git.checkout import Checkout
from taskfence.store.contracts.saved_text import UnreadableText, decode
from taskfence.system import storage

_FRONT_MATTER = re.compile(r"\s*---.*\n((?s:.*?))(?:^---|\Z)", re.MULTILINE)
# A value goes on for as long as the lines are indented or blank.
_DESCRIPTION = re.compile(r"^description *:(.*(?:\n(?:[ \t].*)?$)*)", re.MULTILINE)
_BLOCK = re.compile(r"[>|][-+\d]* *(?:#.*)?$((?s:.*))", re.MULTILINE)
_SINGLE_QUOTED = re.compile(r"'((?:[^']|'')*)'\s*(?:#.*)?")
_DOUBLE_QUOTED = re.compile(r'"((?:[^"\\]|\\(?s:.))*)"\s*(?:#.*)?')
_ESCAPE = re.compile(r"\\(?:(x(?i:[\da-f]{2})|u(?i:[\da-f]{4})|U000(?i:[\da-f]{5}))|\n\s*|(.))")
_COMMENT = re.compile(r"(?:^|\s)#.*")


def client_description(checkout: Checkout, skill: str) -> str:
    """The project's own file comes before the user's."""
    for top in (checkout.root, checkout.main_root, os.path.expanduser("~")):
        for folder in skill_folders():
            content = storage.read(f"{top}/{folder}/{skill}/SKILL.md")
            with suppress(UnreadableText):
                if content and (description := description_in(decode(content))):
                    return description
    return ""


def description_in(text: str) -> str:
    """The `description` of the YAML front matter, on one line."""
    front_matter = _FRONT_MATTER.match(text.replace("\r\n", "\n"))
    entry = _DESCRIPTION.search(front_matter[1]) if front_matter else None
    return " ".join(_scalar(entry[1].strip()).split()) if entry else ""


def _scalar(value: str) -> str:
    if block := _BLOCK.match(value):
        return block[1]
    if quoted := _SINGLE_QUOTED.fullmatch(value):
        return quoted[1].replace("''", "'")
    if quoted := _DOUBLE_QUOTED.fullmatch(value):
        return _ESCAPE.sub(_unescaped, quoted[1])
    return "" if value in ("~", "null") else _COMMENT.sub("", value)


def _unescaped(escape: re.Match[str]) -> str:
    code_point, char = escape.groups("")
    if code_point:
        return chr(int(code_point[1:], 16))
    return " " if char.isalnum() else char  # \n, \t and the like.
