"""What the tests of the record share."""

import contextlib
import os
import signal
import sqlite3
import subprocess
import sys

API, UI = "src/api/routes.py", "src/ui/app.js"
HELD, BEGUN_AGAIN = "held_by_other", "has been begun again"

# What another process has done when it stops itself. A cache of one page makes it write early.
IN_A_TRANSACTION = "BEGIN IMMEDIATE; DELETE FROM shares"
IN_MID_COMMIT = (
    f"PRAGMA synchronous = OFF; PRAGMA cache_size = 1; {IN_A_TRANSACTION};"
    "INSERT INTO events VALUES (0, 0, zeroblob(200000))"
)
IN_A_READ = "BEGIN; SELECT count(*) FROM shares"
_STOPPING = """
import os, signal, sqlite3, sys
record = sqlite3.connect(sys.argv[1], isolation_level=None)
for statement in sys.argv[2].split(";"):
    record.execute(statement).fetchall()
os.kill(os.getpid(), signal.SIGSTOP)
"""


def record_of(repo):
    return repo.path / ".git/taskfence/record.db"


def run_sql(repo, statements):
    with contextlib.closing(sqlite3.connect(record_of(repo))) as record:
        record.executescript(statements)


@contextlib.contextmanager
def stopped(repo, statements):
    """The id of a process that is stopped with the record open. It is killed afterwards."""
    with subprocess.Popen([sys.executable, "-c", _STOPPING, record_of(repo), statements]) as holder:
        try:
            assert os.WIFSTOPPED(os.waitpid(holder.pid, os.WUNTRACED)[1])
            yield holder.pid
        finally:
            holder.send_signal(signal.SIGKILL)


def saved_texts(repo):
    copies = repo.path.glob(".git/taskfence/saves/*/copies/*")
    return {copy.read_text() for copy in copies}
