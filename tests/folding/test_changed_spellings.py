"""The folder may spell a file unlike git's index or the record, or no longer list it."""

import pytest
from conversations import offered, script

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
    assert one.run("git commit -qam Mine") == ""
    assert "that claude-1 committed after you began" in two.write(name)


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


@pytest.mark.parametrize("respelled", ["src/api/Routes.py", "src/API"])
@pytest.mark.parametrize("is_by_script", [False, True])
def test_its_lines_have_authors_and_are_committed_under_gits_name(
    plain, one, two, respelled, is_by_script
):
    name, before = "src/api/routes.py", plain.git("ls-files").out
    plain.sh(MOVE.format(respelled.lower(), respelled))
    one.run(script(f"echo mine >> {name}")) if is_by_script else one.edit(name, "mine\n")
    two.run("echo theirs >> src/API/Routes.py")
    assert "claude-2" in one.news()
    assert "+1 -0" in plain.tf("status").out.split("claude-2")[1]
    shown = one.tf("diff", name).out
    assert [row for row in shown.splitlines() if row[0] == "+"] == [f"+++ b/{name}", "+mine"]
    one.tf("commit", "-m", "Mine")
    assert plain.git("ls-files").out == before
    assert plain.git("show", f"HEAD:{name}").out.endswith("mine\n")
    two.tf("undo", respelled)
    assert plain.git("status", "--porcelain").out == ""


@pytest.mark.parametrize("edits_first", [False, True])
def test_a_commit_after_a_rename_by_case_alone_holds_the_file_once(plain, one, edits_first):
    steps = [lambda: one.run("git mv README.md readme.md"), lambda: one.edit("readme.md", "mine\n")]
    for step in reversed(steps) if edits_first else steps:
        step()
    refusal = one.tf("commit", "-m", "Mine", code=2).err
    one.run(offered(refusal, "git add")), one.run(offered(refusal, "git commit"))
    one.edit("README.md", "more\n")
    assert "Committed readme.md" in one.tf("commit", "-m", "More").out
    assert plain.sh("git ls-tree --name-only HEAD | grep -i readme").out == "readme.md\n"
    assert plain.git("show", "HEAD:readme.md").out == "# Shop\nmine\nmore\n"
    assert plain.git("status", "--porcelain").out == ""
