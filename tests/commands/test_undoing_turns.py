"""Which turn is the latest, and what its undo leaves in the files and the index."""

import pytest
from conversations import offered

A = "".join(f"a{n} = load_a({n})\n" for n in range(10))
MINE = A.replace("load_a(1)", "MINE")


@pytest.fixture(autouse=True)
def files(plain, one):
    plain.commit({"a.py": A, "b.py": "b = 1\n"}, hooks=False)
    one.prompt()


def status(repo):
    return repo.git("status", "--short", "-uall").out


def turn(agent, *calls):
    agent.prompt()
    for call in calls:
        agent.run(call)


@pytest.mark.parametrize(
    "calls",
    [
        ["git stash", "git stash pop"],
        ["echo 'print(1)' > repro.py", "rm repro.py"],
        ["echo 'print(1)' >> a.py", "sed -i '$d' a.py"],
    ],
)
def test_a_turn_that_left_nothing_is_passed_over(plain, one, calls):
    one.replace("a.py", "load_a(1)", "MINE")
    turn(one, *calls)

    assert "+a1 = MINE" in one.tf("diff", "--turn").out
    one.tf("undo", "--turn")
    assert "nothing to undo" in one.tf("undo", "--turn").out and status(plain) == ""


@pytest.mark.parametrize(
    ("rest", "said"), [("true", "taskfence log"), ("echo x > x.py", "committed of that turn stays")]
)
def test_a_committed_turn_is_not(plain, one, rest, said):
    turn(one, "echo early >> b.py")
    turn(one, "sed -i 's/load_a(1)/MINE/' a.py", rest)
    one.tf("commit", "a.py", "-m", "Fix")

    assert said in one.tf("undo", "--turn").out
    assert status(plain) == " M b.py\n"


def test_nor_is_one_that_removed_what_it_had_committed(plain, one):
    turn(one, "echo early >> b.py")
    turn(one, "echo x > x.py", "taskfence commit x.py -m Add", "rm x.py")
    one.tf("undo", "--turn")

    assert status(plain) == " M b.py\n"


def test_anothers_turn_is_called_a_turn(plain, one):
    one.replace("a.py", "load_a(1)", "MINE")

    assert "the latest turn of claude-1" in plain.tf("undo", "--turn", "--of", "claude-1").out


@pytest.mark.parametrize("is_by_hand", [False, True])
def test_a_turns_patch_follows_a_rename(plain, one, is_by_hand):
    one.replace("a.py", "load_a(1)", "MINE")
    (plain.sh if is_by_hand else one.run)("git mv a.py c.py")
    one.news()

    assert "+a1 = MINE" in one.tf("diff", "--turn").out


@pytest.mark.parametrize(
    ("command", "left"),
    [
        ("undo --turn", "R  a.py -> c.py\n"),
        ("undo c.py", "?? d.py\n"),
        ("commit d.py -m Add", "R  a.py -> c.py\n"),
    ],
)
@pytest.mark.parametrize("edit", ["true", "sed -i 1d c.py; git add c.py"])
def test_a_copy_of_a_renamed_file_is_no_second_rename(plain, one, edit, command, left):
    turn(one, f"git mv a.py c.py; {edit}")
    turn(one, "cp c.py d.py")
    one.tf(*command.split())

    assert status(plain) == left


def test_a_rename_is_still_one_after_a_change_of_mode(plain, one):
    plain.write({"a.py": MINE})
    turn(one, "git mv a.py c.py", "chmod +x c.py")
    one.tf("undo", "--turn")

    assert status(plain) == " M a.py\n" and plain.read("a.py") == MINE


@pytest.mark.parametrize(
    "calls",
    [
        ["git mv a.py c.py && echo 'from c import *' > a.py"],
        ["git mv a.py c.py && chmod +x c.py"],
        ["git mv a.py c.py && sed -i s/a1/MINE/ c.py"],
        ["sed -i s/a1/MINE/ a.py", "git add a.py", "sed -i 's/MINE/a1/; s/a5/X/' a.py"],
        ["sed -i s/a1/MINE/ a.py", "git add a.py", "mv a.py c.py"],
        ["sed -i s/a1/MINE/ a.py", "mv a.py c.py", "mv c.py b.py", "echo x > x.py", "rm b.py"],
        ["rm b.py && mkdir b.py && echo y > b.py/main"],
        ["rm -r docs && echo y > docs"],
        ["rm -r docs && ln -s src docs"],
    ],
)
def test_all_of_its_work_leaves_the_files_and_the_index(plain, one, calls):
    turn(one, *calls)
    one.tf("undo", ".")

    assert status(plain) == ""


def test_a_folder_stays_whole_if_it_cannot_become_a_file_again(plain, one):
    turn(one, "mv b.py main && mkdir b.py && mv main b.py/")
    plain.write({"b.py/mine": "mine\n"})

    assert "it holds mine" in plain.tf("undo", "--of", "claude-1", code=2).err
    assert plain.read("b.py/main") == "b = 1\n"


def test_files_that_git_no_longer_ignores_are_named(plain, one):
    plain.commit({"web/.gitignore": ".env\n", "web/app.js": "app();\n"}, hooks=False)
    plain.write({"web/.env": "KEY=secret\n"})
    one.run("git mv web frontend")

    assert "no longer ignores frontend/.env," in one.tf("undo", "--turn").out


def test_lines_that_come_back_beside_a_second_attempt_are_pointed_out(one):
    one.replace("a.py", "load_a(1)", "FIRST")
    undone = one.tf("undo", "--turn").out
    assert "check" not in undone
    one.replace("a.py", "load_a(1)", "SECOND")

    assert "so check a.py:" in one.tf(*offered(undone, "taskfence undo").split()[1:]).out
