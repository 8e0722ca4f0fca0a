"""The variables with which a command reads a scratch checkout, and leaves the real one alone."""

import os

from taskfence.core.layout import is_inside
from taskfence.git.process import clean_environment
from taskfence.git.scratch_checkout import ScratchCheckout
from taskfence.system import storage
from taskfence.tasks import own_imports
from taskfence.tasks.scratch_files import furnish

# Each keeps a tool from bringing the linked packages up to date, or writing among them.
_INSTALL_NOTHING = {
    "UV_NO_SYNC": "1",
    "PYTHONDONTWRITEBYTECODE": "1",
    "npm_config_verify_deps_before_run": "false",
    "pnpm_config_verify_deps_before_run": "false",
}
_KEPT_AS_THEY_ARE = ("HOME", "TMPDIR")


def prepare(scratch: ScratchCheckout, /, **variables: str) -> dict[str, str]:
    """Adds the ignored files that commands need. Returns their environment, with `variables`."""
    furnish(scratch)
    env = {
        name: value if name in _KEPT_AS_THEY_ARE else _pointing_at(scratch, value)
        for name, value in clean_environment().items()
    }
    env |= _INSTALL_NOTHING | variables
    return own_imports.added_to(env, scratch.real.common_dir, str(scratch.root), _strays(scratch))


def modules_read_from_the_checkout(scratch: ScratchCheckout) -> list[str]:
    return sorted(set(storage.read_line(_strays(scratch)).splitlines()))


def _strays(scratch: ScratchCheckout) -> str:
    return str(scratch.git_dir / "stray-modules")


def _pointing_at(scratch: ScratchCheckout, value: str) -> str:
    """`PATH` and `VIRTUAL_ENV` name the checkout's environment, and others may name its code."""

    def twin(part: str) -> str:
        if not os.path.isabs(part):
            return part
        found = scratch.twin_of(os.path.realpath(part))
        is_here = is_inside(os.path.realpath(found), str(scratch.root))
        return found if is_here and os.path.exists(found) else part

    return os.pathsep.join(map(twin, value.split(os.pathsep)))
