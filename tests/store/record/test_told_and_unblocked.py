"""Trouble around the record is told, and no other lock keeps a hook waiting."""

import os

from conversations import is_denial
from store.record.recording import API, BEGUN_AGAIN, UI, record_of, run_sql

from taskfence.system import storage


def test_a_junk_event_is_damage_like_any_other(plain, one):
    one.write(API)
    run_sql(plain, "INSERT INTO events VALUES (1e12, 0, '{junk')")
    board = plain.json("status")
    assert BEGUN_AGAIN in board["lapses"][0] and "taskfence init" not in plain.tf("status").out


def test_whoever_meets_damage_in_mid_call_is_told(plain, one):
    one.write(API)
    run_sql(plain, "DROP TABLE calls")
    assert (one.write(UI) + one.news()).count(BEGUN_AGAIN) == 1


def test_a_held_cache_or_saves_lock_is_not_waited_for_without_end(plain, one, monkeypatch):
    monkeypatch.setattr("taskfence.store.cache.upkeep._PATIENCE", 0.02)
    monkeypatch.setattr("taskfence.store.saves.copies._PATIENCE", 0.02)
    one.write(API)
    local = record_of(plain).parent
    (local / "snapshot").unlink()
    with storage.Lock(f"{local}/snapshot.lock"), storage.Lock(f"{local}/saves/{os.getuid()}/lock"):
        assert not is_denial(told := one.edit(API)) and "locked by another process" in told
