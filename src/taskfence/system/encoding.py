"""The one place where the bytes of a user's file become text."""

import json


def decode(data: bytes, errors: str = "strict") -> str:
    """UTF-8, UTF-16 or UTF-32, with or without a byte order mark. Line endings stay as they are.

    Raises `UnicodeDecodeError` for a legacy code page, since a wrong guess would misspell a path.
    """
    return data.decode(json.detect_encoding(data), errors)
