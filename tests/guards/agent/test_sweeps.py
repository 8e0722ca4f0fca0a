"""A discard that does not name its files takes only what its caller wrote."""

import pytest
from conversations import Conversation, is_denial, offered, script

ROUTES, GUIDE = "src/api/routes.py", "docs/guide.md"
TESTS = "make test"


@pytest.fixture
def tested(plain):
    """`make test` runs ~/tests.sh."""
    plain.commit({"Makefile": "test:\n\t@sh ~/tests.sh\n"}, hooks=False)
    return plain


def refusal(conversation, command):
    told = conversation.before(command)
    assert is_denial(told), command
    assert told.endswith("[destroys_foreign_work]")
    return told


@pytest.mark.parametrize("command", ["git clean -f", "git clean -fd", "git -C docs clean -fd"])
def test_a_file_that_was_taken_out_of_the_index_is_not_cleaned_away(plain, one, command):
    plain.commit({"docs/other.md": ""}, hooks=False)
    plain.write({GUIDE: "# Guide\nby hand\n"})
    one.prompt(), one.run(f"git rm --cached {GUIDE}")
    assert f"{GUIDE}: your person's work." in refusal(one, command)
    assert one.run("git stash -u") == "" and one.may_run("git stash pop")


def test_a_sweep_spares_the_person_and_a_finished_run_until_they_are_taken(plain, one, two):
    plain.git("branch", "other")
    plain.write({GUIDE: "# Guide\nby hand\n", "notes.txt": "ideas\n"})
    one.prompt("Add the routes")
    one.write("src/api/new.py")
    one.replace(ROUTES, "[]", "[1]")
    one.end()
    two.write("mine.txt")
    two.edit(GUIDE, "by two\n")

    for command in (
        *("git checkout .", "git restore docs", "git checkout HEAD -- docs/", "git checkout -f"),
        *("git switch --discard-changes other", "git restore '*.md'", "git checkout-index -af"),
        "git diff . | git apply -R",
        'git checkout -- "$files"',
        "git stash && git stash pop && git reset --hard",
    ):
        assert f"{GUIDE}: your person's work." in refusal(two, command)
    cleaning = refusal(two, "git clean -fd")
    assert "- notes.txt: your person's work.\n- src/api/new.py: the work of" in cleaning
    assert "mine.txt" not in cleaning
    told = refusal(two, "git reset --hard && git clean -fd")
    assert '"Add the routes", which has finished' in told
    assert f"- {GUIDE}, notes.txt: your person's work." in told and "new.py" in told
    assert [line.strip() for line in told.splitlines() if line.startswith("  ")] == [
        "taskfence undo",
        "taskfence take .",
    ]

    two.follow(told, "taskfence undo")
    assert plain.read(GUIDE) == "# Guide\nby hand\n"
    assert not (plain.path / "mine.txt").exists()
    assert two.may_run(f"git restore {GUIDE} {ROUTES} && git clean -f notes.txt")

    two.follow(told, "taskfence take")
    plain.write({"later.txt": "after the take\n"})
    assert "notes.txt" not in refusal(two, "git clean -fd")
    plain.write({"later.txt": None})
    two.run("git reset --hard && git clean -fd")
    assert plain.git("status", "--porcelain").out == ""


def test_what_loses_nothing_of_the_persons_passes(plain, one):
    plain.write({GUIDE: "# Guide\nstaged\n"})
    plain.git("add", GUIDE)
    plain.write({"notes.txt": "ideas\n"})
    one.prompt()
    one.edit(GUIDE, "by one\n")
    one.write("src/api/new.py")

    for command in (
        *("git checkout .", "git restore docs", "git clean -fd src", "git clean -fd -e notes.txt"),
        *("git stash -u", "git stash -u && git reset --hard && git clean -fd"),
        *("git pull --rebase --autostash", "git add -A && git commit -m wip && git reset --hard"),
    ):
        assert one.may_run(command), command
    for command in ("git restore -SW docs", "git reset && git checkout .", "git reset --merge"):
        refusal(one, command)
    refusal(one, "git stash && git clean -fd")
    refusal(one, "git stash && git stash drop")
    assert one.may_run("git stash && git stash apply && git stash drop")
    plain.git("add", "notes.txt")
    assert one.may_run("git clean -fd") and "notes.txt" in refusal(one, "git reset; git clean -fd")
    plain.git("reset", "-q")
    assert one.may_run("git reset --merge")


def test_own_work_may_be_swept_after_clear_a_subagent_a_stash_and_a_reset(plain, one):
    plain.write({"notes.txt": "ideas\n", "src/made.txt": "written anew below\n"})
    one.start()
    one.prompt()
    one.edit(ROUTES)
    one.run(script("echo made >> README.md; echo made > src/made.txt"))
    helper = Conversation(plain, "one", subagent="helper")
    helper.edit(GUIDE)
    helper.end()
    sweep = "git reset --hard && git clean -fd src"
    for command in ("git stash", "git stash pop", "git commit -qam wip", "git reset HEAD~"):
        one.run(command)
        assert one.may_run(sweep), command
    one.end()
    one.start("resume")
    assert one.may_run(sweep)
    one.end()
    heir = Conversation(plain, "cleared")
    heir.start("clear")
    heir.run(sweep)
    assert plain.git("status", "--porcelain").out == "?? notes.txt\n"


def test_what_comes_back_from_its_stash_is_still_the_persons(plain, one):
    plain.write({GUIDE: "# Guide\nby hand\n", "notes.txt": "ideas\n"})
    one.prompt(), one.edit(GUIDE, "by one\n")
    assert one.run("git stash -u") == ""
    plain.commit({GUIDE: "A preface\n\n# Guide\n"}, hooks=False)
    assert one.run("git stash pop") == ""
    assert "notes.txt: your person's" in refusal(one, "git clean -f")
    one.follow(refusal(one, "git checkout ."), "taskfence undo")
    assert plain.read(GUIDE) + plain.read("notes.txt") == "A preface\n\n# Guide\nby hand\nideas\n"


def test_only_new_files_of_its_own_test_run_are_litter(tested, one, scratch_home):
    (scratch_home / "tests.sh").write_text(f"mkdir out; echo 1 > out/report; echo 1 >> {GUIDE}")
    one.run(TESTS)
    assert one.may_run("git clean -fd")
    assert f"{GUIDE}: perhaps your person's" in refusal(one, "git checkout .")
    one.run("sh -c 'true' > /dev/null; ./serve > /dev/null 2>&1 &")
    tested.write({"notes.txt": "typed while the server ran\n"})
    told = refusal(one, "git clean -fd")
    assert "- notes.txt: perhaps your person's" in told


def test_a_branch_is_moved_and_a_merge_given_up_around_the_persons_work(plain, one):
    plain.git("switch", "-qc", "side")
    plain.commit({ROUTES: "side\n", "src/side.py": "side\n"}, hooks=False)
    plain.git("switch", "-q", "main")
    plain.commit({ROUTES: "main\n"}, hooks=False)
    plain.git("merge", "side", code=1)
    assert one.may_run("git reset --hard")
    plain.write({GUIDE: "by hand\n"})
    assert ROUTES not in refusal(one, "git reset --hard")
    one.run("git merge --abort")

    plain.write({"src/side.py": "untracked\n"})
    assert "src/side.py" in refusal(one, "git checkout -f side")
    one.run(offered(refusal(one, "git reset --hard HEAD~"), "git reset --keep"))
    assert (plain.read(ROUTES), plain.read(GUIDE)) == ("ROUTES = []\n", "by hand\n")
