"""Whose a change is, when hooks look while others' calls are under way."""

import pytest
from conversations import let_the_file_clock_tick, script

HEAD = "".join(f"line {n}\n" for n in range(6))


@pytest.fixture(autouse=True)
def notes(plain):
    plain.commit({"notes.txt": HEAD}, hooks=False)


def counts(repo):
    return {each["id"]: (each["added"], each["removed"]) for each in repo.json("diff")["work"]}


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
