"""What the tests of confinement have in common."""

import tempfile

import pytest

from taskfence.system import confinement


def _obstacle():
    try:
        confinement.wrapper("/", [tempfile.gettempdir()])
    except confinement.CannotConfine as failure:
        return failure.cause
    return ""


_OBSTACLE = _obstacle()
needs_namespaces = pytest.mark.skipif(bool(_OBSTACLE), reason=_OBSTACLE)

# Limits set in a new user namespace hold only there.
_FORBID = "for kind in user mnt; do echo 0 >/proc/sys/user/max_${kind}_namespaces; done"
WHERE_FORBIDDEN = ("unshare", "--map-root-user", "sh", "-ec", f'{_FORBID}; exec "$@"', "sh")
