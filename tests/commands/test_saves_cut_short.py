"""A real kill, or a really full disk, in the middle of a save or a restore loses nothing."""

import contextlib
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest
from conversations import Conversation, later
from support import Repo

from taskfence.git.checkout import require_checkout
from taskfence.store.saves import catalog

API = "src/api/routes.py"
FIRST, SECOND, PERSONS = "first\n" * 20_000, "second\n" * 20_000, "the person's\n" * 20_000


def saved(repo):
    """The content of every listed save, each of which must be whole."""
    checkout = require_checkout(str(repo.path))
    return {catalog.content_of(checkout, save).decode() for save in catalog.read(checkout)}


def was_killed_in(action, step, counts_queries=True):
    """Runs `action` in a child that gets SIGKILL just before its `step`th change to a file.

    A kill before a query leaves what one before the next change does, so a full sweep skips those.
    """
    if not (child := os.fork()):
        steps, changes = itertools.count(), ("write", "replace", "fchmod", "execute")

        def watch(frame, event, function):
            is_change = event == "c_call" and function.__name__ in changes
            is_on_disk = is_change and not isinstance(function.__self__, str | bytes)
            if is_on_disk and not counts_queries:
                is_on_disk = not frame.f_locals.get("statement", "").startswith("SELECT")
            if is_on_disk and next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)

        try:
            sys.setprofile(watch)
            action()
            os._exit(0)
        finally:
            os._exit(1)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert code in (0, -signal.SIGKILL)
    return bool(code)


def test_a_kill_at_each_step_of_a_save(plain, one):
    one.write(API, FIRST)
    call = {"tool_name": "Write", "tool_input": {"file_path": str(plain.path / API)}}
    versions = {FIRST}
    for step in itertools.count():
        call["tool_use_id"] = f"call{step}"
        call["tool_input"]["content"] = text = f"{step}\n{SECOND}"
        assert one.send("PreToolUse", **call) == ""
        plain.write({API: text})
        was_killed = was_killed_in(
            lambda: one.send("PostToolUse", **call), step, counts_queries=False
        )
        assert plain.read(API) == text and versions <= saved(plain)
        assert one.prompt() == ""
        assert (versions := versions | {text}) <= saved(plain), "the next hook makes up for it"
        if not was_killed:
            break
    assert step >= 4


def test_a_kill_at_each_step_of_a_restore(plain, one):
    """The file has no author, or each round would add a step: a change to work lines out from."""
    plain.write({API: FIRST}), one.prompt()
    [save] = [each["id"] for each in plain.json("saves")["saves"]]
    for step in itertools.count():
        plain.write({API: (text := f"{step}\n{PERSONS}")})
        was_killed = was_killed_in(
            lambda: plain.tf("restore", API, "--from", save), step, counts_queries=False
        )
        kept = saved(plain)
        assert FIRST in kept
        assert plain.read(API) == text or (plain.read(API) == FIRST and text in kept)
        if not was_killed:
            break
    assert step >= 4 and plain.read(API) == FIRST
    with later(120):
        plain.tf("restore", API)
    assert os.listdir(plain.path / "src/api") == ["routes.py"]


def test_a_full_disk(tmp_path):
    """`on_a_small_disk` runs in a mount namespace of its own."""
    mount = f"mount -t tmpfs -o size=16m none {tmp_path}"
    in_namespace = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
    if not shutil.which("unshare"):
        pytest.skip("mounting a tmpfs needs unshare")
    if (tried := Repo(tmp_path).run(*in_namespace, mount, code=None)).code:
        pytest.skip(f"no tmpfs can be mounted here: {tried.err}")
    line = f"{mount}; exec {sys.executable} {__file__} {tmp_path}"
    Repo(Path.home()).run(*in_namespace, line, env={"PYTHONPATH": str(Path(__file__).parents[1])})


def on_a_small_disk(disk):
    repo = Repo.create(disk / "repo")
    repo.tf("init")
    one = Conversation(repo, "one")
    one.write(API, FIRST)
    [save] = [each["id"] for each in repo.json("saves")["saves"]]
    # With no room, with room for a log's line, and with room for a part of a copy.
    for room in (0, 8192, len(FIRST) // 2):
        call = {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / API)}}
        call["tool_use_id"] = f"call{room}"
        assert one.send("PreToolUse", **call) == ""
        repo.write({API: (text := f"{room}\n{SECOND}")})
        with filled(disk, room):
            assert f"no copy of {API} was saved" in one.send("PostToolUse", **call)
            assert "nothing was restored" in repo.tf("restore", API, "--from", save, code=2).err
        assert repo.read(API) == text and FIRST in saved(repo)

    one.write(API, SECOND)
    with filled(disk, 8192):  # What is there is saved already, but the file cannot be written.
        assert "No space left" in repo.tf("restore", API, "--from", save, code=2).err
    assert repo.read(API) == SECOND and os.listdir(repo.path / "src/api") == ["routes.py"]
    repo.tf("restore", API, "--from", save)
    assert repo.read(API) == FIRST and {text, SECOND} <= saved(repo)


@contextlib.contextmanager
def filled(disk, room):
    (filler := disk / "filler").write_bytes(bytes(shutil.disk_usage(disk).free - room))
    yield
    filler.unlink()


if __name__ == "__main__":
    on_a_small_disk(Path(sys.argv[1]))
