import gc
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path
from unittest import mock

import patience
import pytest
from conversations import Conversation
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from replays import Replays
from support import Repo
from surroundings import bare_environment, folder_in_memory

from taskfence.install.scratch_home import scratch_environment

UNTIMED = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", derandomize=True, database=None, **UNTIMED)
settings.load_profile("seeded")
# Or the examples would include the constants of whichever modules the earlier tests have imported.
providers.is_local_module_file = lambda _path: False

patience.allow(patience.AMPLE, *patience.BUDGETS)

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

_numbers = itertools.count()


def is_default_run(config):
    """The other tests need the machine's registries, and their sandboxes hide its /dev."""
    return config.option.markexpr.startswith("not clients")


def pytest_configure(config):
    if is_default_run(config) and "TMPDIR" not in os.environ and (folder := folder_in_memory()):
        tempfile.tempdir = os.environ["TMPDIR"] = folder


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


@pytest.fixture(scope="session", autouse=True)
def environment(pytestconfig, homes):
    wanted = scratch_environment(str(homes))
    for name in ("PYTHONDONTWRITEBYTECODE", "NO_COLOR", "FORCE_COLOR", "COLUMNS"):
        wanted.pop(name, None)
    if is_default_run(pytestconfig):
        wanted = bare_environment() | {"HOME": str(homes), "GIT_CONFIG_NOSYSTEM": "1"}
    wanted["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{wanted['PATH']}"
    with mock.patch.dict(os.environ, wanted | {"GIT_EDITOR": "true"}, clear=True):
        yield


@pytest.fixture(autouse=True)
def scratch_home(homes, monkeypatch):
    (home := homes / f"{next(_numbers):05}").mkdir()
    (home / ".gitconfig").write_text(GIT_CONFIG.format(template=homes / "template"))
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def tmp_path(request, tmp_path_factory):
    """As pytest's, which would use a removed folder's name again. Only a failure's is kept."""
    (folder := tmp_path_factory.getbasetemp() / f"test-folder-{next(_numbers):05}").mkdir()
    failures = request.session.testsfailed
    yield folder
    if request.session.testsfailed == failures:
        shutil.rmtree(folder, ignore_errors=True)


@pytest.fixture(scope="session")
def replays():
    return Replays()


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
