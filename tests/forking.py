"""`taskfence` in a process of its own, forked from one that has already imported all of it.

Imports are most of what a command costs. A test that is about the interpreter's start, or needs
pipes or a terminal, runs the installed program instead.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
from contextlib import ExitStack
from functools import cache

import patience

_TIMEOUT_SECONDS = 120
_starting = threading.Lock()


def run(args, cwd, env, stdin="", has_rivals=False):
    """As `subprocess.run` of taskfence. It leads a process group, whose id is in $OWN_GROUP."""
    ours, theirs = socket.socketpair()
    with ours, theirs, ExitStack() as stack:
        streams = [stack.enter_context(tempfile.TemporaryFile()) for _ in range(3)]
        os.pwrite(streams[0].fileno(), os.fsencode(stdin), 0)
        with _starting:
            socket.send_fds(_server(), [b"."], [each.fileno() for each in (theirs, *streams)])
        theirs.close()
        ours.settimeout(_TIMEOUT_SECONDS)
        request = [list(map(str, args)), cwd, env, has_rivals]
        ours.sendall(json.dumps(request, default=str).encode())
        ours.shutdown(socket.SHUT_WR)
        code = int(ours.recv(16))
        return subprocess.CompletedProcess(args, code, *map(_text_of, streams[1:]))


def _text_of(file):
    file.seek(0)
    return os.fsdecode(file.read())


@cache
def _server():
    ours, theirs = socket.socketpair()
    with theirs:
        # The test that comes first must not choose the package for all the others.
        server = subprocess.Popen([sys.executable, "-E", __file__], stdin=theirs, cwd="/")
    atexit.register(lambda: (ours.close(), server.wait()))
    return ours


def _serve():
    gc.disable()
    _import_everything()
    patience.allow(patience.AMPLE, *patience.BUDGETS)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # So no zombie is left.
    requests = socket.socket(fileno=0)
    while descriptors := socket.recv_fds(requests, 1, 4)[1]:
        if os.fork() == 0:
            try:
                _answer(*descriptors)
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)


def _import_everything():
    import taskfence
    from taskfence.store.contracts.models import MODELS

    for module in pkgutil.walk_packages(taskfence.__path__, "taskfence."):
        if module.name != "taskfence.__main__":
            importlib.import_module(module.name)
    for model in MODELS.values():
        model.model_rebuild()


def _answer(connection, *streams):
    """Waits for the command, so that it can tell how that ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with open(connection, "rb", closefd=False) as request:
        args, cwd, env, has_rivals = json.load(request)
    if has_rivals:
        patience.allow(patience.AMPLE, *patience.WAITS)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    if command := os.fork():
        os.write(connection, b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
    else:
        os.close(connection)
        _become_taskfence(args, cwd, env)


def _become_taskfence(args, cwd, env):
    from taskfence.launch import main

    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env, OWN_GROUP=str(os.getpid()))
    sys.argv = ["taskfence", *args]
    main()


if __name__ == "__main__":
    _serve()
