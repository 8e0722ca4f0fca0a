"""A `take` counts for the rest of its line, and lasts only if that line runs."""

import itertools
import time

import pytest
from conversations import is_denial

from taskfence.guards.facts import CheckoutFacts

FILE, HEAD = "src/api/routes.py", "ROUTES = []\n"
DISCARD = f"git restore {FILE}"


@pytest.fixture
def idle(two):
    two.prompt(), two.edit(FILE), two.stop()
    return two


def was_taken(repo):
    return " took " in repo.tf("log").out


def test_a_take_that_runs_lasts(plain, one, idle):
    one.run(f"taskfence take {FILE}")
    assert was_taken(plain) and idle.news().count("took") == 1
    assert one.may_run(DISCARD)


def test_a_take_serves_the_rest_of_its_line(plain, one, idle):
    one.run(f"taskfence take {FILE} && {DISCARD}")
    assert plain.read(FILE) == HEAD
    idle.follow(idle.news(), "taskfence restore")
    assert plain.read(FILE) == f"{HEAD}more\n"


def test_a_declined_take_lifts_nothing(plain, one, idle):
    assert one.before(f"taskfence take {FILE} && {DISCARD}") == ""
    assert is_denial(one.before(DISCARD))
    one.stop(), one.prompt()
    assert is_denial(one.before(DISCARD))
    assert not was_taken(plain) and "took" not in idle.news()


def test_a_take_in_a_refused_line_lifts_nothing(plain, one, idle):
    plain.write({"README.md": "the person's\n"})
    assert is_denial(one.before(f"taskfence take {FILE} && git reset --hard"))
    assert is_denial(one.before(DISCARD))
    assert not was_taken(plain) and "took" not in idle.news()


def test_the_hook_after_it_records_a_take_that_a_sandbox_kept_out(plain, one, idle):
    assert one.before(command := f"taskfence take {FILE}") + one.after(command) == ""
    assert was_taken(plain) and "took" in idle.news()
    assert one.may_run(DISCARD)


def test_a_refused_take_offers_only_to_wait(plain, one, two):
    two.prompt(), two.edit(FILE)
    hints = one.tf("take", FILE, "--json", code=1).json["hints"]
    assert [each["argv"] for each in hints] == [["taskfence", "wait", FILE]]
    assert not was_taken(plain)


def test_a_take_that_was_refused_is_not_made_up_for(plain, one, two):
    two.prompt(), two.edit(FILE)
    one.before(line := f"taskfence take {FILE}; make test")
    plain.tf("take", FILE, env=one.shell_env, code=1)
    two.stop(), one.after(line)
    assert is_denial(one.before(DISCARD))


def test_a_take_covers_the_persons_change_that_it_is_first_to_see(plain, one, idle):
    plain.write({"README.md": "the person's\n"})
    one.run("taskfence take . && git reset --hard")
    assert plain.git("status", "--porcelain").out == ""


def test_a_take_covers_the_latest_write_however_slowly_the_line_is_judged(one, idle, monkeypatch):
    authors, delays = CheckoutFacts.authors, itertools.count(0, 5)

    def slowly(*args, **options):
        found, now, delay = authors(*args, **options), time.time, next(delays)
        monkeypatch.setattr(time, "time", lambda: now() + delay)
        return found

    monkeypatch.setattr(CheckoutFacts, "authors", slowly)
    assert one.before(f"taskfence take {FILE} && rm {FILE}") == ""


def test_one_refusal_names_all_that_is_in_the_way_and_its_offers_lift_it(plain, one, idle):
    plain.write({FILE: f"by hand\n{plain.read(FILE)}", "notes.txt": "a reset leaves this\n"})
    told = one.before("git reset --hard")
    assert f"- {FILE}: your person's work." in told and told.count("taskfence take") == 1

    plain.write({"docs/guide.md": "the person's\n"})
    assert "guide.md" not in one.before("git stash")  # Git keeps what that takes.
    told = one.before("git reset --hard")
    assert f"- docs/guide.md, {FILE}: your person's work." in told and "notes.txt" not in told
    takes = [line.strip() for line in told.splitlines() if line.startswith("  taskfence take")]
    assert takes == [f"taskfence take {FILE}", "taskfence take docs"]
    one.run(" && ".join([*takes, "git reset --hard"]))
    assert "notes.txt: your person's work." in one.before("git clean -f")


def test_a_discard_after_a_take_names_all_whose_lines_it_dropped(plain, one, two):
    plain.write({"README.md": "mine\n"}), one.edit("README.md"), one.stop()
    two.tf("take", "README.md")
    told = two.run("git reset -q --hard")
    assert "your person" in told and "claude-1" in told
