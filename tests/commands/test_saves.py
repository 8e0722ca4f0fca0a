"""`saves` and `restore`, their bounds, and their pruning."""

import json
import os
import shutil
import stat
from pathlib import Path

import pytest
from conversations import Conversation, later, offered, script
from support import Repo

from taskfence.store.saves import copies

API, UI = "src/api/routes.py", "src/ui/app.js"
FROZEN = Path(__file__).parents[1] / "store/saves-format-1"
DAY = 86400


def folder_of(repo):
    return repo.path / f".git/taskfence/saves/{os.getuid()}"


def saved(repo, *paths):
    return [(each["path"], each["author"]) for each in repo.json("saves", *paths)["saves"]]


def test_every_version_is_listed_and_comes_back(plain, one):
    for text in ("first\n", "second\n", "third\n"):
        one.write(API, text)
    third, second, first = plain.json("saves", "src")["saves"]
    assert (first["path"], first["checkout"], first["author"]) == (API, str(plain.path), "one")
    assert plain.json("saves")["hints"][0]["argv"][-1] == second["id"]
    assert "-third\n+first" in plain.tf("saves", "--diff", first["id"]).out
    assert plain.json("restore", API)["restored"][0]["id"] == second["id"]
    plain.tf("restore", API, "--from", first["id"])
    assert plain.read(API) == "first\n"
    plain.tf("restore", UI, "--from", third["id"], code=2)
    assert plain.json("restore", UI, code=1)["reasons"] == ["nothing_saved"]


@pytest.mark.parametrize("harm", ["git reset -q --hard && git clean -qfd", "rm -r src", script])
def test_a_persons_bytes_modes_and_links_come_back_exactly(plain, one, harm):
    odd, content = "src/new \n'é.bin", b"\xff\0\r\nno newline"
    plain.write({odd: content, API: "the person's\r\n", "src/x.log": "ignored"})
    (plain.path / odd).chmod(0o751)
    (plain.path / "src/link").symlink_to("../nowhere")
    one.tf("take", "src")
    told = one.run(script("rm -r src; git checkout -q .") if harm is script else harm)
    assert "3 lines of uncommitted work by your person" in told
    plain.tf("restore", "src")
    assert (plain.path / odd).read_bytes() == content
    assert stat.S_IMODE((plain.path / odd).stat().st_mode) == 0o751
    assert os.readlink(plain.path / "src/link") == "../nowhere"
    assert (plain.path / API).read_bytes() == b"the person's\r\n"
    assert {path for path, _ in saved(plain)} - {"src/x.log"} == {odd, API, "src/link"}


def test_a_restore_is_a_write_and_saves_what_it_replaces(plain, one, two):
    one.write(API, "first\n"), one.write(API, "second\n")
    assert two.tf("restore", API, "--json", code=1).json["reasons"] == ["held_by_other"]
    assert "claude-2  was refused" in plain.tf("log").out
    plain.write({API: "the person's\n"})
    way_back = offered(plain.tf("restore", API).out, "taskfence restore")
    plain.tf("restore", API, "--from", plain.json("saves", "--of=one")["saves"][-1]["id"])
    assert plain.read(API) == "first\n"
    plain.tf(*way_back.split()[1:])
    assert plain.read(API) == "the person's\n"
    plain.write({API: b"x" * (copies.LARGEST_FILE + 1)})
    assert "cannot be saved" in plain.tf("restore", API, code=2).err


def test_a_folder_leaves_alone_what_was_committed_or_edited_on(plain, one):
    one.write(API, "committed\n"), one.run("git commit -qam x"), one.write(UI)
    plain.commit({API: "later\n"})
    plain.write({UI: "edited on\n"})
    plain.tf("restore", "src", code=1)


def test_into_serves_when_the_worktree_is_gone(plain):
    plain.git("worktree", "add", "-q", "../theirs")
    tree = Repo(plain.path.parent / "theirs")
    Conversation(tree, "inside").write(API, "work\n")
    plain.git("worktree", "remove", "--force", tree.path)
    [hint] = plain.json("restore", tree.path / API, code=2)["hints"]
    plain.tf(*hint["argv"][1:])
    plain.tf("restore", tree.path, "--into", "../all")
    assert plain.read(f"restored/{API}") == plain.read(f"../all/{API}") == "work\n"


def test_saves_reach_no_git_object_and_no_other_user(plain, one):
    one.write("secret.txt", "a secret\n"), one.run("rm secret.txt")
    plain.sh("git gc -q --prune=now && git clean -qfdx")
    blob = plain.git("hash-object", "--stdin", stdin="a secret\n").out.strip()
    plain.git("cat-file", "-e", blob, code=1)
    assert stat.S_IMODE(folder_of(plain).stat().st_mode) == 0o700
    plain.tf("restore", "secret.txt")


def test_a_bound_that_skips_a_file_is_said(plain, one, monkeypatch):
    assert "a save holds at most 5 MiB" in one.write("big", "x" * (copies.LARGEST_FILE + 1))
    one.run("git add big && git commit -qm x")
    assert one.run("rm big") == ""
    monkeypatch.setattr(copies, "MOST_FILES_A_CALL", 2)
    assert "no copy of c was saved" in one.run("touch a b c")


def test_pruning_takes_the_oldest_and_never_a_dirty_paths_last_version(plain, one, monkeypatch):
    (
        one.write(API, "old\n"),
        one.write(API, "last\n"),
        one.write(UI),
        one.run(f"git commit -qm x {UI}"),
    )
    with later(6 * DAY):
        assert len(saved(plain)) == 3
    with later(8 * DAY):
        one.stop()
        assert len(os.listdir(folder_of(plain) / "copies")) == 1
        assert saved(plain) == [(API, "one")]
    monkeypatch.setattr(copies, "MOST_BYTES", 250)
    for letter in "abc":
        one.write(API, letter * 100)
    assert len(saved(plain)) == 2


def test_a_save_cut_short_costs_no_other(plain, one):
    one.write(API, "first\n")
    with (folder_of(plain) / "log").open("a") as log:
        log.write('{"format": 1, "at": 17')
    one.write(API, "second\n")
    assert len(saved(plain)) == 2
    for copy in (folder_of(plain) / "copies").iterdir():
        copy.write_text("FIRST\n")
    assert "damaged" in plain.tf("restore", API, code=2).err
    assert plain.read(API) == "second\n"


def test_a_restore_that_fails_leaves_the_file_whole(plain, one, monkeypatch):
    def full(_descriptor):
        raise OSError(28, "No space left on device")

    one.write(API, "first\n"), one.write(API, "second\n")
    monkeypatch.setattr(os, "fsync", full)
    plain.tf("restore", API, code=2)
    assert plain.read(API) == "second\n" and os.listdir(plain.path / "src/api") == ["routes.py"]


def test_format_1_opens_and_a_newer_one_is_left_alone(plain):
    shutil.copytree(FROZEN, folder_of(plain))
    plain.tf("restore", "notes.txt", "--from", "d148bc156e")
    plain.tf("restore", "run.sh", "link")
    assert plain.read("notes.txt") == plain.read("link") == "first\n"
    assert os.access(plain.path / "run.sh", os.X_OK)
    with (folder_of(plain) / "log").open("a") as log:
        log.write(json.dumps({"format": 2}) + "\n")
    before = (folder_of(plain) / "log").read_bytes()
    assert "upgrade" in plain.tf("saves", code=2).err
    assert (folder_of(plain) / "log").read_bytes() == before
