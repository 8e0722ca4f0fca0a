"""Keeping paths out of `git status` in this clone, without touching a tracked file."""

import os
import re
from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.install import files


def add(checkout: Checkout, path: str) -> None:
    current = files.read(_file(checkout)) or b""
    if _entry(path) not in current:
        gap = b"\n" if current and not current.endswith(b"\n") else b""
        files.write(_file(checkout), current + gap + _entry(path))


def remove(checkout: Checkout, path: str) -> None:
    current = files.read(_file(checkout)) or b""
    if _entry(path) in current:
        files.write(_file(checkout), current.replace(_entry(path), b""))


def _file(checkout: Checkout) -> Path:
    return Path(checkout.common_dir, "info/exclude")


def _entry(path: str) -> bytes:
    literal = re.sub(r"[\\*?\[ ]", r"\\\g<0>", path)
    return os.fsencode(f"# taskfence\n/{literal}\n")
