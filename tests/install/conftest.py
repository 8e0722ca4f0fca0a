import os
import shutil
from pathlib import Path
from unittest import mock

import pytest

from taskfence.git import config, hook_files


@pytest.fixture(scope="session")
def git_of_age():
    folders = [os.environ.get("RECENT_GIT_BIN", ""), *os.get_exec_path()]
    with mock.patch.dict(os.environ, PATH=os.pathsep.join(folders)):
        versions = config.versions_on_path()
    first_recent = hook_files.FIRST_WITH_CONFIGURED_HOOKS
    return {
        "recent" if config.is_at_least(version, first_recent) else "old": git
        for git, version in versions.items()
    }


@pytest.fixture(scope="session")
def without_git(tmp_path_factory):
    """For each folder on PATH that has a git, another with links to all its other programs."""
    twins = {}
    for folder in os.get_exec_path():
        if shutil.which("git", path=folder):
            twin = twins[folder] = tmp_path_factory.mktemp("programs")
            for name in set(os.listdir(folder)) - {"git"}:
                (twin / name).symlink_to(Path(folder, name))
    return twins


@pytest.fixture
def gits(git_of_age, without_git, tmp_path, monkeypatch):
    """Leaves on PATH only the gits of these ages, in this order."""
    rest = [without_git.get(folder, folder) for folder in os.get_exec_path()]
    for age, git in git_of_age.items():
        (tmp_path / age).mkdir()
        (tmp_path / age / "git").symlink_to(git)

    def use(*ages):
        if not git_of_age.keys() >= set(ages):
            pytest.skip(f"needs these gits: {ages}. RECENT_GIT_BIN may name a folder with one.")
        folders = [*(tmp_path / age for age in ages), *rest]
        monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))

    return use
