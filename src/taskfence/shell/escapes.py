"""Backslash escapes, as `$'...'`, `echo -e` and `printf` read them."""

from __future__ import annotations

import os

_LETTERS = dict(zip("abefnrtv\\'\"", "\a\b\x1b\f\n\r\t\v\\'\"", strict=True))
_HEX_WIDTHS = {"x": 2, "u": 4, "U": 8}
# NUL itself stands for unknown text, so the separator of `find -print0` needs a stand-in.
NUL = "\ue000"


def unescape(text: str) -> str:
    pieces = []
    at = 0
    while (found := text.find("\\", at)) >= 0:
        pieces.append(text[at:found])
        letter = text[found + 1 : found + 2]
        if letter in _HEX_WIDTHS:
            start, width, digits = found + 2, _HEX_WIDTHS[letter], "0123456789abcdefABCDEF"
        else:
            start, width, digits = found + 1, 3, "01234567"
        window = text[start : start + width]
        number = window[: len(window) - len(window.lstrip(digits))]
        if number:
            pieces.append(_character(int(number, 16 if letter in _HEX_WIDTHS else 8), letter))
            at = start + len(number)
        else:
            pieces.append(_LETTERS.get(letter, "\\" + letter))
            at = found + 2
    unescaped = "".join(pieces) + text[at:]
    try:
        return os.fsdecode(os.fsencode(unescaped))  # joins bytes into characters
    except UnicodeError:
        return unescaped


def _character(code: int, letter: str) -> str:
    if not code:
        return NUL
    if code < 0x80 or (letter in "uU" and code < 0x110000 and not 0xD800 <= code < 0xE000):
        return chr(code)
    return chr(0xDC00 + (code & 0xFF | 0x80))  # one byte of a longer UTF-8 sequence
