"""Whose a change is, when hooks look while others' calls are under way."""

import subprocess
import sys
from unittest import mock

import pytest
from conversations import Conversation, let_the_file_clock_tick, offered, script
from support import Repo

HEAD = "".join(f"line {n}\n" for n in range(6))


@pytest.fixture(autouse=True)
def notes(plain):
    plain.commit({"notes.txt": HEAD}, hooks=False)


def call_of(repo, tool, **arguments):
    arguments["file_path"] = str(repo.path / "notes.txt")
    return {"tool_name": tool, "tool_input": arguments, "tool_use_id": "slow"}


def counts(repo):
    return {each["id"]: (each["added"], each["removed"]) for each in repo.json("diff")["work"]}


@pytest.mark.parametrize("has_a_script_looked", [False, True])
def test_two_edits_that_are_approved_together_each_have_their_line(
    plain, one, two, has_a_script_looked
):
    three, calls = Conversation(plain, "three"), {}
    for each, old in ((one, "line 1"), (two, "line 4")):
        calls[each] = call_of(plain, "Edit", old_string=old, new_string=each.session)
        assert each.send("PreToolUse", **calls[each]) == ""
    if has_a_script_looked:
        three.before("make")
    plain.write({"notes.txt": HEAD.replace("line 1", "one").replace("line 4", "two")})
    three.after("make")
    for each, call in calls.items():
        each.send("PostToolUse", **call)
    assert counts(plain) == {"one": (1, 1), "two": (1, 1)}


def test_a_file_that_is_half_written_was_not_wiped_by_a_script(plain, one, two, monkeypatch):
    call = call_of(plain, "Write", content="one\n")
    one.send("PreToolUse", **call), two.before("make")
    plain.write({"notes.txt": ""})
    monkeypatch.setattr("taskfence.guards.overlapping_writes._LONGEST_WRITE", 60)
    with mock.patch("time.sleep", lambda _: plain.write({"notes.txt": "one\n"})):
        two.after("make")
    one.send("PostToolUse", **call)
    assert counts(plain) == {"one": (1, 6)}


@pytest.mark.parametrize("command", ["taskfence restore other.txt", "taskfence undo other.txt"])
def test_a_restore_or_an_undo_is_not_suspected_of_what_changes_meanwhile(plain, one, two, command):
    one.run(script("echo one > made.txt"))
    one.before(command), let_the_file_clock_tick()
    plain.write({"notes.txt": f"{HEAD}mine\n"})
    two.run(script("echo two > made.txt"))
    one.after(command)
    assert counts(plain)["person"] == (1, 0)
    assert not one.may_run("git add made.txt")


def test_nobody_is_entangled_with_what_may_be_its_own_change(plain, one, two):
    one.write("made.txt", "first\n"), two.before("make")
    one.run(script("echo second > made.txt"))
    assert "Left out" in one.tf("undo").out and plain.read("made.txt") == "second\n"
    one.tf("undo", "made.txt")
    assert not (plain.path / "made.txt").exists()


@pytest.fixture
def three(plain):
    return Conversation(plain, "three")


def test_an_undo_leaves_an_unsure_change_out_of_a_thirds_commit(plain, one, two, three):
    one.replace("notes.txt", "line 1", "one"), one.before("make")
    two.run(script("echo two >> notes.txt")), one.after("make")
    one.tf("undo")
    assert plain.read("notes.txt") == f"{HEAD}two\n"
    assert not three.may_run("git add notes.txt")


def test_a_victim_gets_its_lines_back_after_it_has_ceased_to_be_an_author(plain, one, two, three):
    one.replace("notes.txt", "line 1", "line 1\none"), two.replace("notes.txt", "line 4", "two")
    two.before("make"), three.run(script("echo three > notes.txt")), two.after("make")
    told = one.news()
    four = Conversation(plain, "four")
    four.replace("notes.txt", "three\n", "three\nfour\n")
    assert not four.may_run("git add notes.txt")
    one.follow(told, "taskfence restore")
    assert {"one", "two", "four"} <= set(plain.read("notes.txt").split())


def test_a_line_that_went_twice_comes_back_as_its_authors(plain, one, two, three):
    back = "taskfence restore --lost"
    Conversation(plain, "four").replace("notes.txt", "line 4", "four")
    one.replace("notes.txt", "line 1", "line 1\nfirst"), one.stop()
    two.replace("notes.txt", "first", "second"), two.stop()
    one.follow(one.prompt(), back), one.stop()
    backup = plain.read("notes.txt")
    two.follow(two.prompt(), back), two.stop()
    three.run(script("rm notes.txt"))
    plain.write({"notes.txt": backup})
    two.follow(two.prompt(), back)
    assert "+second" in two.tf("diff").out


def test_lines_that_come_back_make_no_author_of_a_mere_suspect(plain, one, two, three):
    one.replace("notes.txt", "line 1", "one"), two.before("make")
    one.run(script("echo more >> notes.txt")), two.after("make")
    three.run(script("git checkout notes.txt"))
    one.follow(one.news(), "taskfence restore")
    assert plain.read("notes.txt").endswith("more\n") and one.may_run("git add notes.txt")


def test_a_script_that_reaches_into_another_worktree_loses_no_edit(plain, one, tmp_path):
    plain.git("worktree", "add", "-q", tree := tmp_path / "tree")
    one.replace("notes.txt", "line 1", "one")
    far = Conversation(Repo(tree), "far")
    far.prompt(), plain.write({"notes.txt": (edited := plain.read("notes.txt") + "mine\n")})
    far.run(script(f"git -C {plain.path} checkout notes.txt"))
    one.follow(one.news(), "taskfence restore")
    assert plain.read("notes.txt") == edited


@pytest.mark.parametrize("harm", ["rm notes.txt", "echo two > notes.txt"])
def test_no_way_back_is_offered_that_tramples_again(plain, one, two, harm):
    one.replace("notes.txt", "line 1", "one"), two.replace("notes.txt", "line 4", "two")
    two.run(script(harm))
    one.follow(one.news(), "taskfence restore")
    assert "taskfence restore" not in two.news()


@pytest.mark.parametrize(
    ("harm", "is_quoted"),
    [
        ("echo two > notes.txt", True),
        ("echo two > notes.txt", False),
        ("git checkout -q notes.txt", True),
        ("rm notes.txt", True),
    ],
)
def test_a_way_back_keeps_what_was_appended_just_after_the_harm(
    plain, one, two, three, harm, is_quoted
):
    append = "echo three >> notes.txt" if is_quoted else "basename $PWD/three | cat - >> notes.txt"
    one.replace("notes.txt", "line 1", "line 1\none")
    two.before("make"), three.before(append), let_the_file_clock_tick()
    subprocess.run(f"{harm}; {append}", shell=True, cwd=plain.path, check=True)
    three.after(append), two.after("make")
    one.follow(one.news(), "taskfence restore")
    assert {"one", "three"} <= set(plain.read("notes.txt").split())
    if is_quoted:
        assert "two" not in plain.read("notes.txt")
        assert counts(plain) == {"one": (1, 0), "three": (1, 0)}


def test_a_way_back_keeps_an_edit_that_the_scripts_hook_saw_first(plain, one, two, three):
    one.replace("notes.txt", "line 1", "line 1\none")
    call = call_of(plain, "Edit", old_string="line 4", new_string="line 4\nthree")
    two.before("make"), three.send("PreToolUse", **call), let_the_file_clock_tick()
    plain.write({"notes.txt": "two\nline 4\nthree\n"})
    two.after("make"), three.send("PostToolUse", **call)
    one.follow(one.news(), "taskfence restore")
    assert counts(plain) == {"one": (1, 0), "three": (1, 0)}


def test_lines_come_back_to_their_authors_after_the_harm_was_committed(plain, one, two, three):
    one.replace("notes.txt", "line 1", "line 1\none")
    three.replace("notes.txt", "line 4", "line 4\nthree")
    two.run(script("echo two > notes.txt"))
    plain.commit({"notes.txt": "two\n"}, hooks=False)
    one.follow(one.news(), "taskfence restore")
    assert counts(plain)["three"] == (1, 0)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux says that a file is open.")
def test_a_file_that_a_script_has_yet_to_fill_is_waited_for(plain, one, two, monkeypatch):
    one.replace("notes.txt", "line 1", "one"), two.before("make")
    monkeypatch.setattr("taskfence.guards.overlapping_writes._LONGEST_WRITE", 60)
    with (
        open(plain.path / "notes.txt", "wb", buffering=0) as file,
        mock.patch("time.sleep", lambda _: file.write(HEAD.replace("line 1", "one\ntwo").encode())),
    ):
        assert "Your lines are all there" in one.news()


def test_taking_an_edit_back_is_refused_by_the_hook_while_its_author_is_at_work(plain, one, two):
    one.replace("notes.txt", "line 1", "one"), one.stop()
    two.replace("notes.txt", "one", "two")
    way_back = offered(one.news(), "taskfence restore")
    assert not one.may_run(way_back)
    assert one.may_run(f"taskfence wait notes.txt && {way_back}")
    two.stop()
    assert one.may_run(way_back)


def test_a_printed_way_back_works_after_a_late_edit_has_widened_the_loss(plain, one, two, three):
    one.replace("notes.txt", "line 1", "line 1\none")
    call = call_of(plain, "Edit", old_string="line 4", new_string="line 4\nthree")
    two.before("make"), three.send("PreToolUse", **call), let_the_file_clock_tick()
    plain.write({"notes.txt": HEAD})
    told_first = one.news()
    told_later = three.send("PostToolUse", **call)
    two.after("make")
    one.follow(told_first, "taskfence restore")
    assert counts(plain) == {"one": (1, 0)}
    three.follow(told_later, "taskfence restore")
    assert counts(plain) == {"one": (1, 0), "three": (1, 0)}
