import os
import shutil
from pathlib import Path

import pytest
from install.installing import script

from taskfence.git import config, hook_files


def is_recent(version):
    return config.is_at_least(version, hook_files.FIRST_WITH_CONFIGURED_HOOKS)


@pytest.fixture
def gits(tmp_path, monkeypatch):
    """Leaves on PATH only the gits of these ages, in this order."""
    folders = os.get_exec_path()
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ.get("RECENT_GIT_BIN", ""), *folders]))
    known = {is_recent(version): Path(git) for git, version in config.versions_on_path().items()}
    others = tmp_path / "programs"
    others.mkdir()
    with_git = [folder for folder in folders if shutil.which("git", path=folder)]
    for program in (each for folder in with_git for each in Path(folder).iterdir()):
        if program.name != "git" and not (others / program.name).is_symlink():
            (others / program.name).symlink_to(program)

    def use(*ages):
        if any((age == "recent") not in known for age in ages):
            pytest.skip(f"needs these gits: {ages}. RECENT_GIT_BIN may name a folder with one.")
        for age in ages:
            script(tmp_path / age / "git", f'exec {known[age == "recent"]} "$@"')
        rest = [str(others) if folder in with_git else folder for folder in folders]
        monkeypatch.setenv("PATH", os.pathsep.join([*(str(tmp_path / age) for age in ages), *rest]))

    return use
