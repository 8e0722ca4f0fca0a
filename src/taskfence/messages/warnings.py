"""What `status` and `doctor` say of contracts that protect less than they seem to."""

from collections.abc import Mapping

from taskfence.core import layout
from taskfence.core.text import printable

SPARE_IN_FORCE = f"{layout.PROJECT_FILE} is missing, so this clone's last copy of it is in force."


def matches_only_at_depth(found: Mapping[str, str]) -> str:
    return printable(
        f"Task {found['task']} claims {found['pattern']}, which matches no file: patterns start at "
        f"the root. For any depth, write {found['suggestion']}"
    )
