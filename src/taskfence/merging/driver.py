"""`taskfence hook merge-file`: what git runs for a file of `[merge]` that both sides changed."""

import os
import sys
from pathlib import Path

from taskfence.core.merge_rules import DRIVEN_KINDS, RUN
from taskfence.core.text import printable_lines
from taskfence.errors import TaskfenceError
from taskfence.git.checkout import require_checkout
from taskfence.git.merge_driver import IN_CONFLICT, JOINED, NO_RULE
from taskfence.merging import joining
from taskfence.merging.versions import NotJoined, Versions
from taskfence.messages import merges as words
from taskfence.store.cache.board import open_board


def merge_file(ours: str, base: str, theirs: str, marker_size: str, path: str) -> int:
    """The first three are files, and the result goes into `ours`."""
    try:
        checkout = require_checkout(os.getcwd())
        cache = open_board(checkout)
        rule = cache.board.merge_rule(path) if cache else None
        if rule is None or rule.kind not in DRIVEN_KINDS:
            return NO_RULE
        versions = Versions(*(Path(file).read_bytes() for file in (ours, base, theirs)))
        try:
            Path(ours).write_bytes(joining.join(checkout.git, rule.kind, path, versions))
        except NotJoined as cause:
            Path(ours).write_bytes(joining.with_markers(checkout.git, versions, marker_size))
            _say(words.not_joined(path, str(cause), rule.command))
            return IN_CONFLICT
    except (TaskfenceError, OSError) as error:
        _say(words.not_joined(path, str(error)))
        return IN_CONFLICT if isinstance(error, OSError) else NO_RULE
    if rule.kind == RUN:
        _say(words.remake(path, rule.command))
    return JOINED


def follow_rules() -> int:
    """For when the integration branch has moved. Compiling a board brings the driver up to date."""
    try:
        open_board(require_checkout(os.getcwd()))
    except TaskfenceError as error:
        _say(f"the rules of [merge] were not read: {error}")
    return 0


def _say(text: str) -> None:
    print(f"taskfence: {printable_lines(text)}", file=sys.stderr)
