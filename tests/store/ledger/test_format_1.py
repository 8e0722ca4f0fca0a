"""Every later release must open `format-1.stream`, whole. Never regenerate it."""

from pathlib import Path

import pytest
from support import Repo

STREAM = Path(__file__).with_name("format-1.stream")


@pytest.fixture
def stored(tmp_path):
    repo = Repo.create(tmp_path / "shop", files=None)
    repo.git("fast-import", "--quiet", stdin=STREAM.read_text())
    repo.git("reset", "-q", "--hard", "main")
    repo.git("config", "taskfence.clone", "f1f1f1f1f1f1")
    return repo


def test_it_reads_as_it_was_stored(stored):
    board = stored.json("status")
    tasks = {task["id"]: task for task in board["tasks"]}
    assert {name: (task["owner"], task["state"]) for name, task in tasks.items()} == {
        "api": ("ana", "integrated"),
        "db": (None, "open"),
        "docs": (None, "open"),
        "spike": ("cy", "claimed"),
        "ui": ("bob", "claimed"),
    }
    spike = tasks["spike"]
    assert (spike["paths"], spike["experiment"], spike["offered_to"]) == (
        ["main.py"],
        "speed",
        "di",
    )
    assert spike["escalation"]["text"] == "slow"
    assert spike["worktree"]["path"].endswith("/.worktrees/spike")
    assert board["loans"] == [{"path": "uv.lock", "task": "ui"}]
    assert stored.json("check", "README.md", by="rae", code=1)["reasons"] == ["skill_read_only"]
    assert len(stored.json("log")["events"]) == 13
    assert "the cart is a list" in stored.tf("resume", "api", "--tool", "git").out


def test_work_goes_on_from_it(stored):
    job = ("--kind=code-review", "--scope=one-package", "--effect=write", "--input=target=src")
    stored.tf("skill", "select", "review", *job, by="ana")
    stored.start("ui", "bob").commit({"src/ui/b.js": "", "uv.lock": "new"})
    stored.tf("deliver", "ui", by="bob")
    stored.tf("integrate", "ui", by="lead")
    assert stored.read("CHANGELOG.md") == "# Changelog\n- Links\n"
