"""A really read-only `.git`, a really full disk, and who else may read the record."""

import os
import shutil
import stat
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands.test_saves_cut_short import filled
from conversations import Conversation, is_denial
from install.installing import files_below
from store.record.recording import API, HELD, IN_MID_COMMIT, UI, record_of, stopped
from support import Repo


@pytest.mark.parametrize("scene", ["with_a_read_only_git", "on_a_full_disk"])
def test_in_a_mount_namespace(tmp_path, scene):
    mount = f"mount -t tmpfs -o size=16m none {tmp_path}"
    in_namespace = ("unshare", "--map-root-user", "--mount", "sh", "-ec")
    if not shutil.which("unshare") or Repo(tmp_path).run(*in_namespace, mount, code=None).code:
        pytest.skip("no tmpfs can be mounted here")
    line = f"{mount}; exec {sys.executable} {__file__} {scene} {tmp_path}"
    Repo(Path.home()).run(*in_namespace, line, env={"PYTHONPATH": str(Path(__file__).parents[2])})


def with_a_read_only_git(disk):
    repo = Repo.create(disk / "repo").make_project(ui={"owner": "bob"})
    one, two = Conversation(repo, "one"), Conversation(repo, "two")
    assert one.write(API) == "" and HELD in two.write(API)

    def answers():
        return [
            sorted(each["id"] for each in repo.json("status")["conversations"]),
            repo.json("status")["lapses"],
            "claude-1" in repo.tf("who", API).out,
            HELD in repo.tf("log").out,
            [each["id"] for each in repo.json("saves")["saves"]],
            HELD in repo.tf("check", API, env=two.shell_env, code=1).text,
            API in repo.tf("brief", env=two.shell_env).out,
            repo.json("wait", API, "--timeout=0s", env=two.shell_env, code=1)["status"],
        ]

    expected = answers()
    for has_half_a_commit in (False, True):
        if has_half_a_commit:
            with stopped(repo, IN_MID_COMMIT):
                pass
        with read_only(repo):
            assert answers() == expected
            assert HELD in two.write(API) and "owned_by_other" in two.write(UI)
            assert two.news() == ""
            assert not is_denial(told := one.write("notes.txt")) and "cannot write" in told
            (repo.path / "notes.txt").unlink()
    assert HELD in two.write(API)

    with record_of(repo).open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 40_000)
    with read_only(repo):
        assert "owned_by_other" in two.write(UI) and two.news() == ""
        assert "cannot be read" in repo.json("status")["lapses"][0]


@contextmanager
def read_only(repo):
    repo.run("mount", "--bind", "-o", "ro", ".git", ".git")
    before = files_below(repo.path / ".git")
    yield
    assert files_below(repo.path / ".git") == before
    repo.run("umount", "--lazy", ".git")


def on_a_full_disk(disk):
    repo = Repo.create(disk / "repo")
    repo.tf("init")
    repo.git("add", ".")
    repo.git("commit", "-qm", "Add taskfence")
    one, two = Conversation(repo, "one"), Conversation(repo, "two")
    call = {"tool_name": "Write", "tool_input": {"file_path": str(repo.path / UI)}}
    with filled(disk, 0):  # The journal has room for a short transaction, and not for a write's.
        assert "disk is full" in two.send("PreToolUse", **call) + two.send("PostToolUse", **call)
    one.write(API)
    repo.write({"docs/guide.md": "the person's\n"})
    record_of(repo).with_name("record.db-journal").unlink()  # It would be room to write in.
    with filled(disk, 0):
        assert not is_denial(two.send("PreToolUse", **call))
        with (repo.path / UI).open("r+") as file:
            file.write("two's")
        assert "disk is full" in two.send("PostToolUse", **call)
        for command in ("git checkout -- docs", "rm -r docs"):
            assert is_denial(told := two.before(command)) and "No space left" in told, told
        assert HELD in two.write(API)
    assert not is_denial(two.write(UI)) and HELD in one.write(UI) and HELD in two.write(API)
    assert repo.json("status")["lapses"] == []


@pytest.mark.parametrize(
    ("umask", "flags", "mode"),
    [(0o022, [], 0o600), (0o002, [], 0o660), (0o022, ["--shared=group"], 0o660)],
)
def test_only_those_who_may_write_the_record_can_read_it(tmp_path, umask, flags, mode):
    former = os.umask(umask)
    try:
        repo = Repo.create(tmp_path / "repo", *flags)
        repo.tf("init")
        Conversation(repo, "one").write(API)
        repo.tf("init")
    finally:
        os.umask(former)
    files = list(record_of(repo).parent.glob("record.db*"))
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [mode, mode]
    repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qam", "Work")
    repo.tf("uninstall", "--purge", "--yes")
    assert not record_of(repo).parent.exists()


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_root_leaves_the_record_to_the_clones_owner(plain, one):
    os.chown(record_of(plain).parent, 60001, 60000)
    one.write(API)
    assert {file.stat().st_uid for file in record_of(plain).parent.glob("record.db*")} == {60001}


if __name__ == "__main__":
    globals()[sys.argv[1]](Path(sys.argv[2]))
