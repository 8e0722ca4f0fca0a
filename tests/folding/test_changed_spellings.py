"""The folder may spell a file unlike git's index or the record, or no longer list it."""

import pytest
from conversations import script

pytestmark = pytest.mark.folding

MOVE = "mv {} aside && mv aside {}"  # GNU mv refuses to do it in one step.


@pytest.mark.parametrize("respelled", ["src/api/Routes.py", "src/API"])
@pytest.mark.parametrize("is_by_script", [False, True])
def test_a_file_that_the_index_spells_otherwise(plain, one, two, respelled, is_by_script):
    name = "src/api/routes.py"
    plain.sh(MOVE.format(respelled.lower(), respelled))
    assert (one.run(script(f"echo mine >> {name}")) if is_by_script else one.edit(name)) == ""
    assert "held_by_other" in two.write(name)
    for command in ("git reset --hard", "git commit -am All", "rm -r src", "git checkout src"):
        assert not two.may_run(command), command
    assert two.run(script("make -v")) + one.news() == ""
    assert plain.rows("shares") == 1
    assert one.run("git commit -qam Mine") + two.write(name) + one.news() == ""


@pytest.mark.parametrize("rename", [MOVE, "git mv {} {}"])
def test_work_that_is_renamed_by_case_alone(plain, one, two, rename):
    assert one.edit("README.md") == ""
    assert one.run(rename.format("README.md", "readme.md")) == ""
    assert "held_by_other" in two.write("readme.md")
    assert not two.may_run("git reset --hard")
    assert one.write("readme.md", "again\n") + one.run(script("make -v")) + one.news() == ""
    one.stop()
    two.tf("take", "readme.md")
    assert two.may_run("rm readme.md")


def test_a_file_that_has_been_deleted(plain, one, two):
    assert one.write("Notes/Plan.md", "my plan\n") + one.run("rm README.md") == ""
    assert "held_by_other" in two.write("readme.md")
    assert "claude-1" in plain.tf("who", "readme.md").out
    plain.sh("rm -r Notes")
    assert "Notes/Plan.md" in one.news()
    assert plain.json("saves", "notes/plan.md")["saves"]
    one.tf("restore", "notes/plan.md")
    assert [path.name for path in plain.path.glob("N*/*")] == ["Plan.md"]


def test_of_two_first_writes_in_two_spellings_one_wins(one, two):
    assert one.write_denial("New.md") == ""
    assert "held_by_other" in two.write_denial("new.md")
