"""What tells one checkout's running application from another's: a number, and ports.

Each checkout keeps its own in its git directory, so they are free again once git drops it.
"""

from __future__ import annotations

import os

from taskfence.core.text import quoted
from taskfence.core.variables import SLOT_VARIABLE, TASK_VARIABLE
from taskfence.errors import TaskfenceError
from taskfence.system import storage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from taskfence.core.board import Board
    from taskfence.git.checkout import Checkout
    from taskfence.store.table import Table

# Above the ports that well-known servers use, and below those given to outgoing connections.
_PORTS = range(20000, 32768)
EXPORTS = "taskfence/exports"  # In a checkout's git directory.


def variables(checkout: Checkout, board: Board, task: str = "") -> dict[str, str]:
    """For every command in `checkout`. `task` is for one that is bound to none, or not yet."""
    numbers = _numbers(checkout, board.ports)
    own = {name: str(numbers[name]) for name in (*board.ports, SLOT_VARIABLE)}
    return own | {TASK_VARIABLE: task or board.task_bound_to(checkout.name)}


def as_exports(variables: dict[str, str]) -> str:
    return "\n".join(f"export {name}={quoted(value)}" for name, value in variables.items())


def leave_exports(checkout: Checkout, exports: str, source: Table) -> None:
    """For a shell to read, which spares it Python. It fails once the cache has been rewritten."""
    file, cache = f"{checkout.git_dir}/{EXPORTS}", quoted(source.path)
    script = f"[ -f {cache} ] && [ {quoted(file)} -nt {cache} ] || return 1\n{exports}\n"
    try:
        storage.replace(file, os.fsencode(script))
        os.utime(file, ns=(source.written_at + 1,) * 2)
    except OSError:
        storage.remove(file)


def chosen_ports(checkout: Checkout, board: Board) -> dict[str, int]:
    """Those that it has so far. This chooses none."""
    numbers = _read(checkout.git_dir)
    return {name: numbers[name] for name in board.ports if name in numbers}


def _numbers(checkout: Checkout, names: tuple[str, ...]) -> dict[str, int]:
    def has_all(numbers: dict[str, int]) -> bool:
        return numbers.keys() >= {SLOT_VARIABLE, *names}

    implied = {} if checkout.name else {SLOT_VARIABLE: 0}
    if has_all(numbers := implied | _read(checkout.git_dir)):
        return numbers
    with storage.Lock(checkout.local("slots.lock")) as lock:
        numbers = implied | _read(checkout.git_dir)
        if not (lock.held and _choose(checkout, numbers, names)):
            raise TaskfenceError(
                f"cannot record a slot and ports in {checkout.git_dir}.",
                "Run this where that folder can be written, such as outside a sandbox.",
            )
    return numbers


def _choose(checkout: Checkout, numbers: dict[str, int], names: tuple[str, ...]) -> bool:
    """Adds what `numbers` lacks, and says whether that could be recorded."""
    linked = map(checkout.admin_folder, storage.names_in(checkout.admin_folder("")))
    taken = {number for each in (checkout.common_dir, *linked) for number in _read(each).values()}
    slot = numbers.setdefault(SLOT_VARIABLE, min(set(range(1, len(taken) + 2)) - taken))
    # Each clone starts somewhere else, since it cannot know the ports of another's idle worktree.
    first = (storage.digest(os.fsencode(checkout.common_dir)) + slot * len(names)) % len(_PORTS)
    unused = (port for port in (*_PORTS[first:], *_PORTS[:first]) if port not in taken)
    for name in names:
        numbers[name] = numbers.get(name) or next(filter(_is_free, unused), 0)
        if not numbers[name]:
            raise TaskfenceError(
                f"no port from {_PORTS[0]} to {_PORTS[-1]} is free for {name}.",
                "Stop some servers, then try again.",
            )
    lines = "".join(f"{name}={number}\n" for name, number in numbers.items())
    return storage.publish(_file(checkout.git_dir), lines.encode())


def _is_free(port: int) -> bool:
    import socket

    has_both = socket.has_dualstack_ipv6()
    try:
        with socket.socket(socket.AF_INET6 if has_both else socket.AF_INET) as trial:
            if has_both:
                trial.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, False)
            trial.bind(("", port))
    except PermissionError:
        return True  # A sandbox that forbids sockets must not stop a check that needs none.
    except OSError:
        return False
    return True


def _read(git_dir: str) -> dict[str, int]:
    rows = (line.partition("=") for line in storage.read_line(_file(git_dir)).splitlines())
    return {name: int(number) for name, _, number in rows if number.isdecimal()}


def _file(git_dir: str) -> str:
    return f"{git_dir}/taskfence/slot"
