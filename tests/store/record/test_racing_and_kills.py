"""Real processes that race for the record, are stopped while they hold it, or are killed."""

import itertools
import math
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from commands.test_saves_cut_short import was_killed_in
from conversations import is_denial, script
from racing import Racer
from store.record.recording import (
    API,
    HELD,
    IN_A_READ,
    IN_A_TRANSACTION,
    IN_MID_COMMIT,
    UI,
    record_of,
    stopped,
)
from support import SWEEP


def test_many_conversations_race_to_a_record_that_is_not_there_yet(plain):
    def write_its_own(agent):
        own = {"file_path": f"{plain.path}/{agent.session}.txt"}
        told = agent._tool(0, "Write", own, "own")
        plain.write({f"{agent.session}.txt": "mine\n"})
        return told + agent._tool(1, "Write", own, "own")

    many = 30 if SWEEP else 12
    agents = [Racer(plain, f"racer-{number}") for number in range(many)]
    assert not record_of(plain).exists()
    with ThreadPoolExecutor(many) as pool:
        denials = list(pool.map(lambda agent: agent.write_denial(API), agents))
        assert [denial for denial in denials if HELD not in denial] == [""]
        assert set(pool.map(write_its_own, agents)) == {""}
    assert (plain.rows("shares"), plain.rows("events")) == (many, many - 1)
    assert plain.rows("(SELECT DISTINCT handle FROM conversations)") == many


@pytest.mark.parametrize("statements", [IN_A_TRANSACTION, IN_MID_COMMIT, IN_A_READ])
def test_a_stopped_process_is_named_and_not_waited_for(plain, one, two, monkeypatch, statements):
    monkeypatch.setattr("taskfence.store.record.opening._ONE_WAIT", 0.001)
    one.write(API)
    two.prompt()
    monkeypatch.setattr("taskfence.guards.checkouts.WRITERS_PATIENCE", math.inf)
    with stopped(plain, statements) as pid:
        assert two.before("ls") == ""
        board = plain.json("status")
        assert (len(board["conversations"]), board["lapses"]) == (2, [])
        assert HELD in plain.tf("check", API, env=two.shell_env, code=1).text
        assert is_denial(told := two.write(UI)) and f"kill -CONT {pid}" in told
        assert f"kill -CONT {pid}" in plain.tf("doctor", code=1).text
    assert two.write(UI) == "" and HELD in two.write(API)


def test_a_kill_at_each_step_of_making_the_record(plain, one, two):
    for step in itertools.count(0, 3 if SWEEP else 7):
        shutil.rmtree(record_of(plain).parent, ignore_errors=True)
        was_killed = was_killed_in(one.prompt, step)
        assert one.write(API) == "" and HELD in two.write(API)
        plain.git("checkout", "-q", ".")
        if not was_killed:
            break
    assert step > 20


@pytest.mark.parametrize("moment", ["before", "after"])
def test_a_kill_at_each_step_around_a_script(plain, one, two, moment):
    for step in itertools.count(0, 5 if SWEEP else 11):
        assert one.write(API, text := f"one's {step}\n") == ""
        command = script(f"echo {step} > {API}; echo {step} > new.txt")
        if moment == "before":
            was_killed = was_killed_in(partial(two.before, command), step)
        two.before(command)
        plain.sh(command)
        if moment == "after":
            was_killed = was_killed_in(partial(two.after, command), step)
        else:
            two.after(command)
        two.prompt()
        one.follow(one.news(), "taskfence restore")
        assert plain.read(API) == text and HELD in one.write("new.txt")
        if not was_killed:
            break
    assert step > 10
