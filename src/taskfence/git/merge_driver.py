"""Telling git which files taskfence merges. It is all in the git directory, and never tracked."""

import os

from taskfence.core.contracts import Project
from taskfence.core.merge_rules import DRIVEN_KINDS
from taskfence.core.patterns.shapes import Shape
from taskfence.core.patterns.syntax import Tree
from taskfence.git import config
from taskfence.git.checkout import Checkout
from taskfence.git.hook_files import LAUNCHER
from taskfence.system import storage

DRIVER_KEY = "merge.taskfence.driver"
JOINED, IN_CONFLICT, NO_RULE = 0, 3, 4  # How `taskfence hook merge-file` exits.

_NAMING = b" merge=taskfence"
_HEADING = b"# Kept by taskfence, from [merge] in .taskfence/project.toml."
# If taskfence has no rule for the file, or cannot run at all, git merges it as text.
_COMMAND = (
    f'sh "$(git rev-parse --git-common-dir)/{LAUNCHER}" merge-file %A %O %B %L %P </dev/null; '
    f"case $? in {JOINED}) exit 0 ;; {IN_CONFLICT}) exit 1 ;; esac; "
    "git merge-file --marker-size=%L -L ours -L base -L theirs %A %O %B || exit 1"
)


def follow(checkout: Checkout, project: Project, driver: str = "") -> None:
    """Where `init` has run, makes git ask the driver about the files of the project's rules.

    Git may ask about more than those, since the driver looks each file up again.
    `driver` is the value of `DRIVER_KEY`, if the caller has read it.
    """
    if os.path.exists(f"{checkout.common_dir}/{LAUNCHER}"):
        # Even with no rule yet: a rebase reads the config before its hook can add to it.
        if (driver or config.value(checkout.git, DRIVER_KEY)) != _COMMAND:
            config.set_local(checkout.git, DRIVER_KEY, _COMMAND)
        driven = (rule.pattern for rule in project.merge_rules if rule.kind in DRIVEN_KINDS)
        shapes = (shape for pattern in driven for shape in Tree().shapes(pattern))
        _serve(checkout, [line for shape in shapes for line in _lines(shape)])


def remove(checkout: Checkout) -> None:
    _serve(checkout, [])
    config.unset_local(checkout.git, DRIVER_KEY, _COMMAND)


def _serve(checkout: Checkout, lines: list[bytes]) -> None:
    file = os.path.realpath(f"{checkout.common_dir}/info/attributes")
    before = storage.read(file)
    if before is None and os.path.exists(file):
        return  # Git cannot read it either, and it is not ours to replace.
    rows = (before or b"").splitlines(keepends=True)
    # Ours go first, so that a line of the user's own in this file has the last word.
    users = b"".join(row for row in rows if not row.rstrip().endswith((_NAMING, _HEADING)))
    after = b"".join(line + b"\n" for line in ([_HEADING, *lines] if lines else [])) + users
    if after == (before or b""):
        return
    if after:
        storage.publish(file, after)
    else:
        storage.remove(file)


def _lines(shape: Shape) -> list[bytes]:
    """Git's `x/**` leaves out a file `x`, and its patterns read more characters as syntax."""
    glob = "".join(map(_character, "/".join(shape)))
    globs = [glob, glob.removesuffix("/**")] if glob.endswith("/**") else [glob]
    return [b'"/%s"%s' % ("".join(map(_quoted, each)).encode(), _NAMING) for each in globs]


def _character(char: str) -> str:
    """Git compares bytes, so one character may be several, in either Unicode form."""
    if char == "?" or not char.isascii():
        return "?*"
    return f"\\{char}" if char in "[]\\" else char


def _quoted(char: str) -> str:
    return f"\\{ord(char):03o}" if char in '"\\' or not char.isprintable() else char
