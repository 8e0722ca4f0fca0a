import gc
import os
import sys
import tempfile
from pathlib import Path

import pytest
from conversations import Conversation
from hypothesis import settings
from replays import Replays
from support import Repo

from taskfence.install.scratch_home import scratch_environment

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

GIT_CONFIG = """\
[user]
    name = Test
    email = test@example.org
[init]
    defaultBranch = main
    templateDir = {template}
[gc]
    auto = 0
[maintenance]
    auto = false
"""


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Tests often wait for the disk or for a lock, and one more worker fills those gaps."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores + 1


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """What is loaded by now stays, and looking for garbage in it took a sixth of the time."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.set_threshold(20_000)
        gc.enable()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    """The folder for each test's HOME. It has git's template too, less the sample hooks."""
    homes = tmp_path_factory.mktemp("homes")
    (homes / "template/hooks").mkdir(parents=True)
    Repo(homes).write({"template/info/exclude": "# Patterns that this clone ignores\n"})
    return homes


@pytest.fixture(autouse=True)
def scratch_home(homes, monkeypatch):
    home = Path(tempfile.mkdtemp(dir=homes))
    (home / ".gitconfig").write_text(GIT_CONFIG.format(template=homes / "template"))
    wanted = scratch_environment(str(home))
    wanted["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{wanted['PATH']}"
    wanted["GIT_EDITOR"] = "true"
    for name in ("PYTHONDONTWRITEBYTECODE", "NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        wanted.pop(name, None)
    for name in os.environ.keys() - wanted.keys():
        monkeypatch.delenv(name)
    for name, value in wanted.items() - os.environ.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(home)
    return home


@pytest.fixture(scope="session")
def replays(tmp_path_factory):
    return Replays(tmp_path_factory)


@pytest.fixture
def repo(tmp_path, replays):
    """A git repository with a few files in one commit, and no taskfence."""
    return replays.run("repo", Repo(tmp_path / "repo"), lambda: Repo.create(tmp_path / "repo"))


@pytest.fixture
def shop(repo, replays):
    """A project with git hooks: `lead` integrates, `ana` owns src/api and `bob` src/ui."""
    tasks = {"api": {"owner": "ana"}, "ui": {"owner": "bob"}}
    return replays.run("shop", repo, lambda: repo.make_project(**tasks))


@pytest.fixture
def plain(repo, replays):
    """A project with nothing but `init`, and no task."""

    def set_up():
        repo.tf("init")
        repo.git("add", ".")
        repo.git("-c", "core.hooksPath=/dev/null", "commit", "-qm", "Add taskfence")
        repo.parse_contracts()

    return replays.run("plain", repo, set_up)


@pytest.fixture
def one(plain):
    return Conversation(plain, "one")


@pytest.fixture
def two(plain):
    return Conversation(plain, "two")
