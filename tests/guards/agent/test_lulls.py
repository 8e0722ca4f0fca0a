"""In a lull a read leaves the record shut, and nothing is told later for that."""

import time
from unittest import mock

import pytest
from conversations import is_denial, script

from taskfence.guards.agent import handling
from taskfence.guards.checkouts import GuardedCheckouts
from taskfence.store import lulls

FILE = "README.md"


@pytest.fixture
def opens_the_record(monkeypatch):
    monkeypatch.setattr("taskfence.guards.agent.quiet_reads._LONGEST_LULL", 3600)
    monkeypatch.setattr(handling, "handle", handle := mock.Mock(wraps=handling.handle))

    def ask(conversation, command="ls"):
        handle.reset_mock()
        conversation.told = conversation.before(command)
        return handle.called

    return ask


def test_only_a_read_that_follows_a_call_with_no_news_is_spared(one, two, opens_the_record):
    assert opens_the_record(one) and not opens_the_record(one, "git status && cat README.md")
    two.edit("src/api/routes.py")
    assert not opens_the_record(one)
    for command in ("make", "git add .", "pkill -f serve", "taskfence undo", "echo >new.txt"):
        assert opens_the_record(one, command), command
        one.after(command)
    assert opens_the_record(one, "git reset --hard") and is_denial(one.told)
    assert not opens_the_record(one)


def test_a_call_that_was_declined_is_given_up_at_the_next_read(one, two, opens_the_record):
    one.news()
    assert one.before(f"rm {FILE}", "declined") == ""
    assert opens_the_record(one) and two.edit(FILE) == ""


def test_a_notice_ends_it(one, two, opens_the_record):
    one.edit(FILE)
    assert not opens_the_record(one)
    two.run("git switch -qc elsewhere")
    assert opens_the_record(one) and "elsewhere" in one.told
    assert not opens_the_record(one)


def test_a_change_to_its_work_ends_it(plain, one, two, opens_the_record):
    one.edit(FILE)
    wipe = script(f"echo >{FILE}")
    assert two.before(wipe, "running") == ""
    assert not opens_the_record(one)
    plain.sh(wipe)
    assert opens_the_record(one) and "taskfence restore --lost" in one.told


def test_a_change_to_the_ledger_ends_it(shop, ana, opens_the_record):
    ana.news()
    assert not opens_the_record(ana)
    shop.tf("request", "src/api/routes.py", "--why=add a route", "--as=bob")
    assert opens_the_record(ana) and "add a route" in ana.told


def test_a_reader_is_still_heard_from(plain, one, opens_the_record, monkeypatch):
    def conversation():
        return GuardedCheckouts().require(str(plain.path)).conversations.get("one")

    one.news()
    one.stop()
    assert opens_the_record(one) and not conversation().has_stopped
    one.cwd = plain.path / "src"
    assert opens_the_record(one) and not opens_the_record(one)
    later = time.time() + 3601
    monkeypatch.setattr(time, "time", lambda: later)
    assert opens_the_record(one) and conversation().last_seen == later


def test_a_damaged_note_is_no_lull(plain, one, opens_the_record):
    one.news()
    plain.write({f".git/taskfence/{lulls.FOLDER}/one": "garbage"})
    assert opens_the_record(one) and one.told == ""
