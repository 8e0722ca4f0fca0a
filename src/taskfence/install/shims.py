"""A shim is taskfence's script under the name of a git hook. Other tools must get on with it."""

import re
import shlex
import zlib
from pathlib import Path

from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import FOLLOWING, GUARDED
from taskfence.store import hook_scripts, user_files

_END = b"# End of taskfence's part (%08x). Lines below this one are yours, and run before it.\n"
_ANY_END = re.compile(rb"^# End of taskfence's part .*\n", re.MULTILINE)

# Lefthook takes a hook with its name in it for its own. Any other it renames, and fails if it has
# renamed one before.
_LEFTHOOK = b"LEFTHOOK"
_FOR_LEFTHOOK = b"# This runs the script of LEFTHOOK, which may replace it.\n"

# Git LFS judges a hook by its first 1024 bytes, without the space around them. It keeps its own
# text, replaces an earlier text of its own or an empty one, and installs nothing past any other.
_LFS_HOOKS = ("pre-push", "post-checkout", "post-commit", "post-merge")
_LFS_READS = 1024
_LFS_SCRIPT = re.compile(rb'#!/bin/sh\ncommand -v git-lfs .*\ngit lfs [a-z-]+ "\$@"\n')
_EARLIER_LFS_PRE_PUSH = b'#!/bin/sh\ngit lfs pre-push "$@"'
_NEVER_RUN = b" 2>/dev/null </dev/null/none # Never run: this line is for Git LFS to read.\n"
_FOR_LFS = b"""
# The blank start tells Git LFS that it may replace this file. pre-commit and prek could not run a
# script that starts so, and these ids tell them the same:
# 138fd403232d2ddd5efb44317e38bf03 182c10f181da4464a3eec51b83331688
"""


def text(hook: str, hidden: bytes | None = None) -> bytes:
    """`hidden` is what other tools would find in the shim's place: b"" for no hook at all.

    Leave it out where they do not look.
    """
    names = (*GUARDED, *FOLLOWING) if hook in FOLLOWING else GUARDED
    follow = hook_scripts.render(FOLLOWING[hook]) if hook in FOLLOWING else ""
    guarded = shlex.quote(" ".join(names))
    script = hook_scripts.render("git-hook", hook=hook, guarded=guarded, follow=follow).encode()
    if hidden is not None:
        script = _start_for_lfs(hook, hidden) + script + _FOR_LEFTHOOK * (_LEFTHOOK in hidden)
    return script + _END % zlib.crc32(script)


def is_lfs_script(script: bytes | None) -> bool:
    return bool(_LFS_SCRIPT.fullmatch(script or b""))


def write(checkout: Checkout, path: Path, shim: bytes) -> list[str]:
    """Lines that were added to the shim at `path` stay. Returns warnings."""
    before = user_files.read(path) or b""
    ours, added = _parts(before)
    warnings = _save_edits(checkout, path) if before and ours != shim else []
    user_files.write(path, shim + added, executable=True)
    return warnings


def remove(checkout: Checkout, path: Path, heir: Path) -> list[str]:
    """Lines that were added to it go to the end of `heir`. Returns warnings."""
    _, added = _parts(path.read_bytes())
    warnings = _save_edits(checkout, path)
    path.unlink(missing_ok=True)
    if added.strip():
        script = (user_files.read(heir) or b"#!/bin/sh").removesuffix(b"\n")
        user_files.write(heir, script + b"\n" + added, executable=True)
    return warnings


def _start_for_lfs(hook: str, hidden: bytes) -> bytes:
    """Makes Git LFS do what it would do without taskfence: install, be content, or refuse."""
    if is_lfs_script(hidden):
        return hidden.rstrip().ljust(_LFS_READS) + _NEVER_RUN
    if hidden or hook not in _LFS_HOOKS:
        return b""
    if hook == "pre-push":  # For this one alone, LFS knows a text that runs where LFS is missing.
        return _EARLIER_LFS_PRE_PUSH.ljust(_LFS_READS) + _NEVER_RUN
    return b" " * _LFS_READS + _FOR_LFS


def _parts(script: bytes) -> tuple[bytes, bytes]:
    """Taskfence's, and the lines that were added."""
    end = found.end() if (found := _ANY_END.search(script)) else len(script)
    return script[:end], script[end:]


def _save_edits(checkout: Checkout, path: Path) -> list[str]:
    """With no checksum there is no telling whether it was edited, so a copy is kept quietly."""
    script = path.read_bytes()
    if not (end := _ANY_END.search(script)):
        user_files.write(
            Path(checkout.local("replaced-hooks"), path.parent.name, path.name), script
        )
    elif end[0] != _END % zlib.crc32(script[: end.start()]):
        saved = user_files.set_aside(path, path.parent)
        return [f"{path} was edited, so it is kept as {saved.name}."]
    return []
