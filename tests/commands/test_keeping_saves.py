"""What pruning keeps, and what it takes out of the log."""

import json
import os
from pathlib import Path

import pytest
from conversations import later, script

from taskfence.git.checkout import require_checkout
from taskfence.store.record.database import Record
from taskfence.store.saves import catalog, copies, pruning

API, DAY = "src/api/routes.py", 86400


def saved(repo):
    return [each["path"] for each in repo.json("saves")["saves"]]


@pytest.mark.parametrize("then", ["true", "rm -r data"])
def test_discarded_work_outlives_a_flood_of_data(plain, one, monkeypatch, then):
    monkeypatch.setattr(copies, "MOST_BYTES", 1000)
    plain.write({API: "the person's\n"})
    one.run(f"git restore {API}")
    plain.write({f"data/{n}": str(n) * 200 for n in range(9)})
    one.run(script(then))
    assert len(saved(plain)) == 5
    plain.tf("restore", API)
    assert plain.read(API) == "the person's\n"


def test_work_whose_copy_was_pruned_is_not_lost_in_silence(plain, one, monkeypatch):
    plain.write({"data/large": "x" * 200})
    one.prompt()
    monkeypatch.setattr(copies, "MOST_BYTES", 100)
    assert saved(plain) == []
    assert "no copy of the uncommitted work" in one.run(script("rm -r data"))


def test_the_record_gives_back_the_room_of_what_is_pruned(plain, one):
    one.write(API)
    record = Record(require_checkout(str(plain.path)))
    record.write("INSERT INTO changes (path, at) VALUES (?, 0)", "x" * (2 << 20))
    assert saved(plain) == [API] and plain.rows("changes", "at = 0") == 0
    assert sum(each.stat().st_size for each in Path(record.path).parent.glob("record*")) < 1 << 20


def test_committed_versions_go_before_drafts(plain, one, monkeypatch):
    one.write("notes", "a" * 100), one.write("notes", "b" * 100)
    one.write(API, "c" * 100), one.run("git commit -qam x")
    plain.commit({API: "later\n"})
    monkeypatch.setattr(copies, "MOST_BYTES", 250)
    assert saved(plain) == ["notes", "notes"]


@pytest.mark.parametrize(
    "loss", ["git reset -q --hard", f"rm {API}", f"git reset -q --hard; echo new >> {API}"]
)
@pytest.mark.parametrize("is_a_persons", [False, True])
def test_old_work_is_kept_seven_days_from_its_loss(plain, one, loss, is_a_persons):
    if is_a_persons:
        plain.write({API: "work\n"}), one.run(script("true"))
    else:
        one.write(API, "work\n")
    [work] = [each["id"] for each in plain.json("saves")["saves"]]
    with later(8 * DAY):
        plain.sh(loss)
        assert work in plain.tf("saves").out
    with later(14 * DAY):
        assert work in plain.tf("saves").out
    with later(16 * DAY):
        assert work not in plain.tf("saves").out


def test_old_work_that_came_back_is_kept_from_its_second_loss(plain, one):
    one.write(API, "work\n"), one.run("git reset -q --hard"), plain.tf("restore", API)
    with later(8 * DAY):
        plain.git("reset", "-q", "--hard")
        assert saved(plain) == [API]


def test_an_old_version_is_kept_from_when_the_next_took_its_place(plain, one):
    one.write(API, "work\n")
    with later(8 * DAY):
        one.edit(API)
        assert saved(plain) == [API, API]


@pytest.mark.parametrize("clean", [pruning.scrub, lambda checkout: pruning.prune(checkout, DAY)])
def test_a_prompt_in_a_stored_label_is_never_shown_and_is_removed(plain, one, clean):
    one.write(API, "first\n"), one.write(API, "second\n")
    log = Path(plain.path, f".git/taskfence/saves/{os.getuid()}/log")
    label = 'claude conversation "Deploy sk-live-47x11 to our host with swordf..."'
    by = f'a command of codex subagent "ghp_47x11" or {label}'
    entries = [json.loads(line) for line in log.read_text().split("\n") if line]
    lines = [json.dumps(each | {"label": label, "by": by}) for each in entries]
    log.write_text("\n".join([*lines, lines[0][:-30], ""]))
    checkout = require_checkout(str(plain.path))
    before = catalog.read(checkout)
    safe = 'claude conversation "Deploy to our host with"'
    assert (before[1].label, before[1].replaced_by) == (
        safe,
        f"a command of codex subagent or {safe}",
    )
    clean(checkout)
    assert "47x11" not in log.read_text() and "swordf" not in log.read_text()
    assert catalog.read(checkout) == before


def test_no_prompt_reaches_a_git_object(plain, one):
    one.prompt("Polish the zeppelin")
    one.write(API), one.tf("claim", "api", "--path", "src/api"), one.run("git commit -qam Work")
    one.tf("release", "api")
    assert "zeppelin" in plain.tf("saves").out
    everything = plain.sh("git cat-file --batch-all-objects --batch | tr -cd '[:print:]'").out
    assert '"release"' in everything and "zeppelin" not in everything
