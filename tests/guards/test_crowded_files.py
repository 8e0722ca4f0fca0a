"""What a busy day finds: one file that several authors commit, undo and overwrite in turn."""

import pytest
from conversations import is_denial, offered, script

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


@pytest.fixture
def reworked(one, two):
    """Two changes a line of one's. Both are idle, and one has read its notice."""
    one.replace("notes.txt", "line 1\n", "line 1\none\n")
    one.stop()
    two.replace("notes.txt", "one\n", "two\n")
    two.stop()
    return one.prompt()


def test_a_change_is_not_made_again_over_a_working_authors_line(plain, one, two, reworked):
    one.follow(reworked, "taskfence undo --change")
    two.follow(two.prompt(), "taskfence undo --change", code=1)
    assert "one\n" in plain.read("notes.txt")


@pytest.mark.parametrize("is_built_on", [False, True])
def test_a_way_back_that_has_closed_leads_to_another(plain, one, two, reworked, is_built_on):
    two.prompt()
    if is_built_on:
        two.replace("notes.txt", "two\n", "three\n")
    refusal = one.follow(reworked, "taskfence undo --change", code=1).text
    one.follow(refusal, "taskfence restore")
    folder = offered(refusal, "taskfence restore").split()[-1]
    assert "one\n" in plain.read(f"{folder}/notes.txt")
