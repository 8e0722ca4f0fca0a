"""A damaged record is set aside and begun again, with a notice, and locks nobody out."""

import os
import sqlite3

import pytest
from conversations import is_denial
from store.record.recording import (
    API,
    BEGUN_AGAIN,
    HELD,
    IN_MID_COMMIT,
    UI,
    record_of,
    run_sql,
    saved_texts,
    stopped,
)

from taskfence.git.checkout import require_checkout
from taskfence.store.record import journal
from taskfence.store.record.database import Record


def spoil_a_page(repo, table="shares"):
    connection = sqlite3.connect(record_of(repo))
    query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name = ?"
    [(page, size)] = connection.execute(query, [table])
    connection.close()
    with record_of(repo).open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def delete_but_for_a_hot_journal(repo):
    with stopped(repo, IN_MID_COMMIT):
        record_of(repo).unlink()


def put_a_folder_there(repo):
    record_of(repo).unlink()
    repo.write({".git/taskfence/record.db/note": "somebody's"})


def in_sql(statement):
    return lambda repo: run_sql(repo, statement)


DAMAGE = {
    "junk": lambda repo: record_of(repo).write_bytes(b"junk" * 999),
    "emptied": lambda repo: os.truncate(record_of(repo), 0),
    "cut short": lambda repo: os.truncate(record_of(repo), 10_000),
    "a page": spoil_a_page,
    "deleted": delete_but_for_a_hot_journal,
    "a folder": put_a_folder_there,
    "no JSON": in_sql("UPDATE files SET version = '{junk'"),
    "other JSON": in_sql("""UPDATE files SET version = '{"a": 1}'"""),
    "no text": in_sql("UPDATE files SET head = CAST(x'ff' AS TEXT)"),
    "no table": in_sql("DROP TABLE shares"),
    "no version": in_sql("PRAGMA user_version = 0"),
    "another version": in_sql("PRAGMA user_version = 99"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_it_is_begun_again_and_that_is_said(plain, one, two, damage):
    one.write(API, "one's\n")
    DAMAGE[damage](plain)
    assert not is_denial(told := two.write(API, "two's\n"))
    assert BEGUN_AGAIN in told + one.news()
    assert HELD in one.write(API) and two.news() == one.news() == ""
    assert BEGUN_AGAIN in plain.json("status")["lapses"][0]
    assert {"one's\n", "two's\n"} <= saved_texts(plain)


@pytest.mark.parametrize("table", ["shares", "changes"])
def test_it_is_said_once_if_the_damage_is_met_in_the_middle_of_a_call(plain, one, table):
    one.write(API)
    spoil_a_page(plain, table)
    assert (one.news() + one.write(UI) + one.news()).count(BEGUN_AGAIN) == 1


def test_doctor_finds_damage_that_no_call_has_met(plain, one):
    one.write(API)
    assert BEGUN_AGAIN not in plain.tf("doctor").out
    spoil_a_page(plain, "events")
    assert BEGUN_AGAIN in plain.tf("doctor").out


def test_a_deleted_record_is_missed_even_if_nothing_was_saved(plain, one):
    assert BEGUN_AGAIN not in one.start() and plain.json("status")["lapses"] == []
    record_of(plain).unlink()
    assert BEGUN_AGAIN in one.news()


def test_a_folder_in_the_journals_place_costs_nothing(plain, one, two):
    one.write(API)
    (in_the_way := record_of(plain).with_name("record.db-journal")).unlink()
    in_the_way.mkdir()
    assert two.write(UI) == "" and HELD in two.write(API) and HELD in one.write(UI)


def test_a_process_that_has_the_old_file_open_goes_on_in_the_new(plain, one):
    journal.add(record := Record(require_checkout(str(plain.path))), "grant", "before")
    record_of(plain).unlink()
    one.write(API)
    journal.add(record, "grant", "after")
    assert (record.trouble, plain.rows("events"), plain.rows("shares")) == ("", 1, 1)


def test_a_wrong_statement_does_not_cost_the_record(plain, one):
    one.write(API)
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        Record(require_checkout(str(plain.path))).read("SELECT typo FROM shares")
    assert plain.rows("shares") == 1
