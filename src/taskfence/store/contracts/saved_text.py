"""Reading text the way people's editors save it, and finding a key's line in it."""

import re

from taskfence.system import encoding

# Compiled when first used, since most commands find every contract parsed already.
_KEY_AT_LINE_START = r"""\s*\[*\s*["']?([\w -]+?)["']?\s*[=.\]]"""
_FENCED = r"(?s)\A(\s*)```\w*[ \t]*(\n.*\n)```\s*\Z"
_ZERO_WIDTH = "[\u200b\u2060\ufeff]"
_QUOTED_OR_ODD_SPACE = r"""(?x)( \#.*
    | "{3} (?s:\\.|[^\\])*? (?:"{3,5}|\\?\Z) | '{3} (?s:.)*? (?:'{3,5}|\Z)
    | " (?:\\.|[^"\\\n])* "? | '[^'\n]*'?
    ) | [^\S\n\t ]"""


class UnreadableText(ValueError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def decode(data: bytes) -> str:
    """With `\\n` for every line ending, and without the marks that editors put at either end."""
    try:
        text = encoding.decode(data)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableText(line, "this is not UTF-8 text; save the file as UTF-8.") from None
    return re.sub(r"\r+\n?", "\n", text.lstrip("\ufeff").rstrip("\x1a"))


def as_typed(toml: str) -> str:
    """Without what pasting from a page or a chat adds: a code fence, and spaces that TOML lacks."""
    toml = re.sub(_FENCED, r"\1\2", re.sub(_ZERO_WIDTH, "", toml))
    if toml.isascii():
        return toml
    return re.sub(_QUOTED_OR_ODD_SPACE, lambda match: match[1] or " ", toml)


def snake_case(key: str) -> str:
    spaced = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", key.strip())
    return re.sub(r"[-_\s]+", "_", spaced).lower()


def key_on(line: str) -> str:
    match = re.match(_KEY_AT_LINE_START, line[:200])
    return match[1] if match else ""


def line_of(text: str, key: str, value: str = "") -> int:
    """The line that sets `key`, or the later one that holds `value`; 1 if the key is absent."""
    lines = text.split("\n")
    for start, line in enumerate(lines):
        if snake_case(key_on(line)) == key:
            holding = (n for n in range(start, len(lines)) if value and value in lines[n])
            return next(holding, start) + 1
    return 1
