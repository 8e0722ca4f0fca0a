"""`restore .` undoes the last loss, and nothing else."""

import pytest
from conversations import later, script

API, UI, DAY = "src/api/routes.py", "src/ui/app.js", 86400
RESET = "git reset -q --hard && git clean -qfd"


def restored(repo, *args):
    answer = repo.json("restore", ".", *args)
    left_out = {each["path"]: each["reason"] for each in answer["left_out"]}
    return {each["path"] for each in answer["restored"]}, left_out


@pytest.mark.parametrize("by_its_author", [False, True])
@pytest.mark.parametrize(
    ("removal", "ago"),
    [
        ("rm scratch.py", 0),
        ("rm scratch.py", 3 * DAY),
        ("git clean -qf", 3 * DAY),
        (lambda: script("rm scratch.py"), 3 * DAY),
    ],
)
def test_what_its_author_removed_stays_away(plain, one, removal, ago, by_its_author):
    with later(-ago):
        one.write("scratch.py"), one.run(removal() if callable(removal) else removal)
    one.write(API, "work\n"), one.write("src/new.py")
    one.run(RESET) if by_its_author else plain.sh(RESET)
    assert restored(plain) == ({API, "src/new.py"}, {"scratch.py": "removed_on_purpose"})
    again = plain.json("restore", ".", code=1)
    assert not (plain.path / "scratch.py").exists()
    plain.tf(*again["hints"][0]["argv"][1:])
    assert plain.read("scratch.py") == "new\n"


def test_what_its_author_undid_stays_away(plain, one):
    one.write("scratch.py"), one.tf("undo")
    one.write(API, "work\n")
    plain.sh(RESET)
    assert restored(plain) == ({API}, {"scratch.py": "removed_on_purpose"})


@pytest.mark.parametrize("by_a_call", [False, True])
@pytest.mark.parametrize("is_seen", [False, True])
def test_a_persons_new_edit_stays(plain, one, by_a_call, is_seen):
    one.write(API, "work\n"), one.write(UI, "work\n")
    one.run(RESET) if by_a_call else plain.sh(RESET)
    plain.write({UI: "the person's\n"})
    if is_seen:
        one.run(script("true"))
    [hint] = plain.json("restore", ".", "--dry-run")["hints"]
    assert restored(plain) == ({API}, {UI: "changed_since"})
    plain.tf(*hint["argv"][1:])
    assert (plain.read(UI), plain.read(f"{hint['argv'][-1]}/{UI}")) == ("the person's\n", "work\n")


def test_an_earlier_loss_stays_and_old_work_comes_back(plain, one):
    with later(-5 * DAY):
        one.write(API, "old work\n")
    with later(-3 * DAY):
        one.write(UI), plain.git("checkout", UI), one.news()
    plain.sh(RESET)
    assert restored(plain) == ({API}, {UI: "earlier_loss"})


def test_the_last_version_comes_back_with_a_persons_lines(plain, one):
    one.write(API, "work\n")
    plain.write({API: "work\nand more\n", "notes.txt": "the person's\n"})
    one.run(script("true")), plain.sh(RESET)
    assert restored(plain) == ({API, "notes.txt"}, {})
    assert plain.read(API) == "work\nand more\n"


def test_an_author_gets_back_what_a_script_destroyed_before_a_later_loss(plain, one, two):
    one.write(API, "work\n"), two.run(script(f"echo damage > {API}"))
    with later(1800):
        two.write(UI), two.run(f"git checkout {UI}"), two.tf("restore", UI)
        one.news(), one.tf("restore", ".")
    assert plain.read(API) == "work\n"


def test_a_removal_can_be_undone_at_once_but_not_days_later(plain, one):
    one.write("tmp"), one.write("src/a"), one.write("src/b"), one.run("rm tmp")
    one.run("rm src/a src/b")
    with later(3 * DAY):
        plain.tf("restore", ".", code=1)
    assert restored(plain) == ({"src/a", "src/b"}, {"tmp": "removed_on_purpose"})
    plain.tf("restore", ".", code=1)


def test_a_dry_run_changes_nothing(plain, one):
    one.write(API, "work\n"), one.run(RESET)
    before = plain.json("saves")
    assert f"Would restore {API}." in one.tf("restore", "--dry-run", ".").out
    planned = plain.json("restore", ".", "--dry-run")
    assert plain.git("status", "--porcelain").out == "" and plain.json("saves") == before
    assert planned["status"] == "dry_run"
    assert planned["restored"] == plain.json("restore", ".")["restored"]
