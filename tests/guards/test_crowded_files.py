"""What a busy day finds: one file that several authors commit, undo and overwrite in turn."""

import pytest
from conversations import Conversation, is_denial, offered, script

HEAD = "".join(f"line {n}\n" for n in range(6))


@pytest.fixture(autouse=True)
def notes(plain):
    plain.commit({"notes.txt": HEAD}, hooks=False)


def test_an_author_outlasts_anothers_commit_and_the_persons_edit(plain, one, two):
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.replace("notes.txt", "line 4\n", "line 4\ntwo\n")
    two.tf("commit", "-m", "Two")
    assert not two.may_run("git add notes.txt")
    plain.write({"notes.txt": plain.read("notes.txt") + "mine\n"})
    assert not two.may_run("git add notes.txt")
    assert is_denial(two.write("notes.txt"))


def test_a_rewrite_does_not_revive_a_removal_that_was_undone(plain, one, two):
    one.replace("notes.txt", "line 2\n", "")
    one.tf("undo")
    two.run(script("echo two > notes.txt"))
    one.tf("undo", ".")
    assert plain.read("notes.txt") == "two\n"


def test_undoing_a_turn_does_not_undo_its_recovery(plain, one, two):
    one.prompt()
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.run(script("echo two > notes.txt"))
    one.follow(one.news(), "taskfence restore")
    one.tf("undo", "--turn")
    assert plain.read("notes.txt") == HEAD


def test_a_version_comes_back_with_its_strays(plain, one, two):
    three = Conversation(plain, "three")
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.before(job := script("true"), "idle job")
    three.run(script("echo three >> notes.txt"))
    two.after(job, "idle job")
    plain.write({"notes.txt": HEAD})
    one.follow(one.prompt(), "taskfence restore")
    assert not one.may_run("git add notes.txt")
    one.replace("notes.txt", "one\n", "first\n")
    one.tf("undo", ".")
    assert not one.may_run("git add notes.txt")


def test_what_may_be_ones_own_change_to_ones_own_file_is_not_held_against_one(one, two):
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.before(script("true"), "idle job")
    one.run(script("echo more >> notes.txt"))
    assert one.may_run("git add notes.txt")
    assert not two.may_run("git add notes.txt")


@pytest.mark.parametrize("is_trampled", [False, True])
def test_an_edit_that_waited_for_approval_goes_on_top_of_later_ones(plain, one, two, is_trampled):
    edit = {"file_path": str(plain.path / "notes.txt"), "old_string": "line 1", "new_string": "one"}
    call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": "slow"}
    one.send("PreToolUse", **call)
    two.replace("notes.txt", "line 4", "two")
    Conversation(plain, "three").before("make")
    both = plain.read("notes.txt").replace("line 1", "one")
    plain.write({"notes.txt": "trampled\n" if is_trampled else both})
    told = one.send("PostToolUse", **call)
    if is_trampled:
        one.follow(told, "taskfence restore")
    else:
        assert "taskfence restore" not in told and "taskfence undo --change" not in two.news()
    assert plain.read("notes.txt") == both
    one.tf("undo", ".")
    assert plain.read("notes.txt") == HEAD.replace("line 4", "two")


@pytest.mark.parametrize("event", ["PostToolUse", "PostToolUseFailure"])
def test_an_edit_that_waited_while_a_script_wiped_the_file_takes_no_lines(plain, one, two, event):
    two.replace("notes.txt", "line 4", "two")
    edit = {"file_path": str(plain.path / "notes.txt"), "old_string": "line 1", "new_string": "one"}
    call = {"tool_name": "Edit", "tool_input": edit, "tool_use_id": "slow"}
    one.send("PreToolUse", **call)
    Conversation(plain, "three").run(script("git checkout notes.txt"))
    left = HEAD.replace("line 1", "one") if event == "PostToolUse" else HEAD
    plain.write({"notes.txt": left})
    one.send(event, **call)
    two.follow(two.news(), "taskfence restore")
    two.tf("undo", ".")
    assert plain.read("notes.txt") == left


@pytest.fixture
def reworked(one, two):
    """Two changes a line of one's. Both are idle, and one has read its notice."""
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    one.stop()
    two.replace("notes.txt", "one\n", "two\n")
    two.stop()
    return one.prompt()


def test_a_change_is_not_made_again_over_a_working_authors_line(plain, one, two, reworked):
    one.follow(reworked, "taskfence restore")
    two.follow(two.prompt(), "taskfence restore", code=1)
    assert "one\n" in plain.read("notes.txt")


@pytest.mark.parametrize("is_unsure", [False, True])
def test_a_script_is_made_again_only_over_lines_whose_author_rests(plain, one, two, is_unsure):
    three = Conversation(plain, "three")
    three.before("make" if is_unsure else "ls"), one.run(script("echo one > made.txt"))
    three.after("make" if is_unsure else "ls"), three.stop()
    two.run(script("echo two > made.txt"))
    undone = two.tf("undo").out
    two.follow(undone, "taskfence undo --change", code=1)
    assert plain.read("made.txt") == "one\n"
    one.news(), one.stop()
    assert "Undid change" in two.follow(undone, "taskfence undo --change").out
    assert plain.read("made.txt") == "two\n" and "made.txt" in one.prompt()


def test_a_line_comes_back_beside_the_one_that_was_built_in_its_place(plain, one, two, reworked):
    two.prompt(), two.replace("notes.txt", "two\n", "three\n")
    assert "check notes.txt:3" in one.follow(reworked, "taskfence restore").out
    assert plain.read("notes.txt") == HEAD.replace("line 1\n", "line 1\none\nthree\n")


def test_an_undo_that_has_closed_leads_to_the_earlier_version(plain, one, two, reworked):
    two.prompt()
    turn = [each for each in plain.json("log")["events"] if each["action"] == "turn"][-1]
    refusal = one.tf("undo", "--change", str(turn["changes"][0]["id"]), code=1).text
    one.follow(refusal, "taskfence restore")
    folder = offered(refusal, "taskfence restore").split()[-1]
    assert "one\n" in plain.read(f"{folder}/notes.txt")


def test_a_second_victims_late_restore_spares_what_was_written_since(plain, one, two):
    three, four = Conversation(plain, "three"), Conversation(plain, "four")
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.replace("notes.txt", "line 4\n", "line 4\ntwo\n")
    four.run(script("echo > notes.txt"))
    late = offered(two.news(), "taskfence restore")
    one.follow(one.news(), "taskfence restore")
    three.replace("notes.txt", "line 5\n", "line 5\nthree\n")
    two.news()
    assert "back already" in two.sh(late)[0].out
    assert "three" in plain.read("notes.txt")


def test_a_script_that_brings_an_old_version_back_is_a_loss_to_later_authors(plain, one, two):
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    plain.sh("cp notes.txt ../old.txt")
    plain.write({"notes.txt": HEAD})
    one.prompt(), one.end()
    two.replace("notes.txt", "line 4\n", "line 4\ntwo\n")
    Conversation(plain, "three").run(script("cp ../old.txt notes.txt"))
    assert "taskfence restore" in two.news()


def test_a_restore_is_no_change_to_undo(plain, one, two):
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    two.run(script("rm notes.txt"))
    one.follow(one.news(), "taskfence restore")
    restore = plain.rows("changes") + plain.rows("losses")  # They are numbered together.
    refusal = plain.json("undo", "--change", restore, code=1)
    assert refusal["reasons"] == ["is_a_restore"] and "one" in plain.read("notes.txt")
