"""A program that makes some folders read-only for itself, then becomes a command.

    confined_exec.py FOLDER [ro:PATH | rw:PATH]... -- [COMMAND...]

The paths come parents first. It is a process of its own because one with threads cannot enter a
user namespace, and it imports nothing of taskfence. With no command it only tries; a failure then
prints its error number.
"""

import ctypes
import glob
import os
import signal
import sys
from collections.abc import Iterator

_CLONE_NEWNS, _CLONE_NEWUSER = 0x20000, 0x10000000
_MS_REC, _MS_SLAVE = 0x4000, 0x80000
_AT_FDCWD, _AT_EMPTY_PATH, _AT_RECURSIVE = -100, 0x1000, 0x8000
_OPEN_TREE_CLONE, _MOVE_MOUNT_F_EMPTY_PATH, _MOUNT_ATTR_RDONLY = 1, 4, 1
# Older C libraries have no functions for these.
_SYSTEM_CALLS = {"open_tree": 428, "move_mount": 429, "mount_setattr": 442}
_SSH_CONFIGS = ("/etc/ssh/ssh_config", "~/.ssh/config")

_libc = ctypes.CDLL(None, use_errno=True)


def main(folder: str, *arguments: str) -> int:
    end = arguments.index("--")
    rules, command = arguments[:end], arguments[end + 1 :]
    try:
        _enter_namespace()
        _mount([(rule[3:], rule.startswith("rw:")) for rule in rules])
        os.chdir(folder)  # The folder that we stand in still belongs to the old mount.
    except OSError as error:
        if not command:
            print(error.errno)
        print(f"{error.filename}: {error.strerror}", file=sys.stderr)
        return 2
    if command:
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execvp(command[0], command)
    return 0


def _enter_namespace() -> None:
    # Root needs no user namespace, and in one it would lose its rights over others' files.
    is_privileged = _libc.unshare(_CLONE_NEWNS) == 0
    if not is_privileged:
        uid, gid = os.geteuid(), os.getegid()
        _call("unshare", _CLONE_NEWUSER | _CLONE_NEWNS)
        maps = {"setgroups": "deny", "uid_map": f"{uid} {uid} 1", "gid_map": f"{gid} {gid} 1"}
        for name, text in maps.items():
            with open(f"/proc/self/{name}", "wb", buffering=0) as file:
                file.write(text.encode())
    _call("mount", None, b"/", None, _MS_REC | _MS_SLAVE, None)
    if not is_privileged:
        _own_ssh_configs()


def _mount(rules: list[tuple[str, bool]]) -> None:
    # A copy of a mount is read-only if the original is, so the writable ones are taken first.
    writable = {path: _clone(path) for path, is_writable in rules if is_writable}
    for path, is_writable in rules:
        try:
            _attach(writable[path] if is_writable else _read_only(_clone(path)), path)
        except FileNotFoundError:
            if is_writable or os.path.exists(path):  # Else it was removed a moment ago.
                raise


def _own_ssh_configs() -> None:
    """In a user namespace root's files belong to nobody, and ssh refuses to read such a file."""
    seen: set[str] = set()
    for config in map(os.path.expanduser, _SSH_CONFIGS):
        for path, content in _with_includes(config, os.path.dirname(config), seen):
            is_checked_by_ssh = path != _SSH_CONFIGS[0]
            if is_checked_by_ssh and os.stat(path).st_uid != os.geteuid():
                import tempfile

                with tempfile.NamedTemporaryFile(buffering=0) as copy:
                    copy.write(content)
                    _attach(_read_only(_clone(copy.name)), os.path.realpath(path))


def _with_includes(path: str, folder: str, seen: set[str]) -> Iterator[tuple[str, bytes]]:
    if path in seen or not os.path.isfile(path) or not os.access(path, os.R_OK):
        return
    seen.add(path)
    with open(path, "rb") as file:
        content = file.read()
    yield path, content
    for line in os.fsdecode(content).splitlines():
        keyword, *patterns = line.replace("=", " ", 1).split() or [""]
        for pattern in patterns if keyword.lower() == "include" else ():
            for found in glob.glob(os.path.join(folder, os.path.expanduser(pattern.strip('"')))):
                yield from _with_includes(found, folder, seen)


def _clone(path: str) -> int:
    flags = _OPEN_TREE_CLONE | _AT_RECURSIVE | os.O_CLOEXEC
    return _call("open_tree", _AT_FDCWD, os.fsencode(path), flags)


def _read_only(tree: int) -> int:
    attributes = (ctypes.c_uint64 * 4)(_MOUNT_ATTR_RDONLY)
    flags = _AT_EMPTY_PATH | _AT_RECURSIVE
    _call("mount_setattr", tree, b"", flags, attributes, ctypes.sizeof(attributes))
    return tree


def _attach(tree: int, path: str) -> None:
    _call("move_mount", tree, b"", _AT_FDCWD, os.fsencode(path), _MOVE_MOUNT_F_EMPTY_PATH)
    os.close(tree)


def _call(name: str, *arguments: object) -> int:
    if name in _SYSTEM_CALLS:
        function, arguments = _libc.syscall, (_SYSTEM_CALLS[name], *arguments)
    else:
        function = getattr(_libc, name)
    words = (ctypes.c_long(each) if isinstance(each, int) else each for each in arguments)
    result: int = function(*words)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number), name)
    return result


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
