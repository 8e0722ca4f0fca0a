"""What one call copies is bounded, and what cannot be copied is not swept away."""

import errno
import os

import pytest
from conversations import is_denial, offered, script

from taskfence.guards import observer
from taskfence.store.saves import copies
from taskfence.system import storage

API, BOOK = "src/api/routes.py", "docs/guide.md"
LARGE = "x" * (copies.LARGEST_FILE + 1)


def bytes_saved(repo):
    folder = repo.path / f".git/taskfence/saves/{os.getuid()}/copies"
    return sum(each.stat().st_size for each in folder.iterdir())


@pytest.mark.parametrize(
    "sweep",
    [
        *("git reset --hard", "git checkout .", "git restore docs", "rm -r docs"),
        *("rm -rf docs/*", "cd docs && rm *.md", "find docs -type f -delete"),
        *('for each in docs/*; do rm "$each"; done', "taskfence take . && git reset --hard"),
        *("rm docs/* && cat guide.md.in", "cd docs && ls | xargs rm", "cd docs && rm $(ls)"),
        "ls docs | xargs -I{} rm docs/{}",
    ],
)
def test_a_sweep_over_a_file_too_large_to_save(plain, one, sweep):
    plain.write({BOOK: LARGE})
    denial = one.before(sweep)
    assert is_denial(denial) and BOOK in denial and "5 MiB" in denial
    one.run(offered(denial, "git "))
    assert one.may_run(sweep) and plain.git("show", f"stash:{BOOK}").out == LARGE


def test_naming_or_moving_the_file_passes_and_is_told(plain, one):
    plain.write({BOOK: LARGE})
    assert one.may_run("mv docs manual") and one.may_run("git stash")
    assert one.may_run("mv docs/* src") and one.may_run(f"du docs/* && rm {BOOK}")
    assert f"no copy of {BOOK} was saved" in one.run(f"git restore {BOOK}")


@pytest.mark.parametrize(
    "naming",
    [
        *("rm 'docs/old (1).md'", r"rm docs/old\ \(1\).md", "rm docs/'old (1)'.{md,txt}"),
        *("echo docs/big.md | xargs rm", "file=docs/big.md; rm $file", "rm docs/{big,small}.md"),
        *("for n in big small; do rm docs/$n.md; done", "stem=docs/big; rm $stem.md"),
        *("rm `echo docs/big.md`", 'rm docs/"big".md', 'cd docs && rm "$PWD/big.md"'),
    ],
)
def test_a_file_may_be_named_in_any_spelling(plain, one, naming):
    plain.write({"docs/old (1).md" if "old" in naming else "docs/big.md": LARGE})
    assert "no copy of" in one.run(naming, code=None)


def test_an_agent_may_clear_away_its_own_large_output(plain, one):
    assert "no copy of out/big" in one.write("out/big", LARGE)
    assert one.may_run("git clean -fd") and one.may_run("rm -r out") and one.may_run("rm out/*")
    assert one.may_run("cd out && ls | xargs rm")


def test_a_sweep_on_a_full_disk(plain, one, monkeypatch):
    def refuse(*_arguments, **_options):
        raise OSError(errno.ENOSPC, "No space left on device")

    one.news(), plain.write({API: "the person's\n"})
    monkeypatch.setattr(storage, "put", refuse)
    assert "No space left" in (denial := one.before("git reset --hard")) and is_denial(denial)
    assert one.may_run(f"git restore {API}")


def test_a_crowd_goes_only_once_it_is_taken(plain, one, monkeypatch):
    monkeypatch.setattr(copies, "MOST_FILES_A_CALL", 5)
    monkeypatch.setattr(observer, "MOST_ACCOUNTED_FOR", 10)
    plain.write({f"modules/{number}": "x" for number in range(150)})
    one.follow(one.before("rm -r modules"), "taskfence take")
    one.run("rm -r modules")


def test_a_script_that_overwrites_unsaved_work_is_told(plain, one):
    plain.write({BOOK: LARGE})
    assert one.run(script("true")) == ""
    assert "no copy of the uncommitted work" in one.run(script(f"date > {BOOK}"))


def test_bystanders_have_a_budget_and_small_files_come_first(plain, one, monkeypatch):
    monkeypatch.setattr(copies, "MOST_BYTES_OF_BYSTANDERS", 25_000)
    plain.write({f"data/{n}": str(n) * 10_000 for n in range(9)} | {"src/notes.txt": "mine\n"})
    assert one.run(script("true")) + one.run(script("true")) == ""
    assert bytes_saved(plain) == 20_005
    assert "dropped 9 lines" in one.run("rm -r data") and bytes_saved(plain) == 90_005
