"""What the installation tests share."""

import os
import shutil
import sys
from pathlib import Path

PROJECT = Path(__file__).parents[2]

NO_TASKFENCE = {
    "PATH": os.pathsep.join(
        folder
        for folder in os.environ["PATH"].split(os.pathsep)
        if not shutil.which("taskfence", path=folder)
    )
}


def set_up(repo, *clients):
    """As the `shop` fixture, with hooks for these clients."""
    repo.make_project(api={"owner": "ana"}, ui={"owner": "bob"})
    if clients:
        repo.tf("init", *(f"--agent={client}" for client in clients))
    return repo


class Site:
    """A copy of the package, laid out as pip installs it."""

    def __init__(self, folder):
        self.folder, self.package = folder, folder / "taskfence"

    def install(self, source=PROJECT):
        shutil.rmtree(self.package, ignore_errors=True)
        shutil.copytree(source / "src/taskfence", self.package)
        shutil.copytree(source / "hooks", self.package / "hooks")
        return self

    def json(self, repo, *args, **options):
        argv = (sys.executable, "-m", "taskfence", *args, "--json")
        return repo.run(*argv, env={"PYTHONPATH": str(self.folder)}, **options).json


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def files_below(folder):
    """Every name, with its mode and its content or target."""
    return {
        str(path.relative_to(folder)): (path.lstat().st_mode, _content(path))
        for path in folder.rglob("*")
    }


def _content(path):
    if path.is_symlink():
        return path.readlink()
    return path.read_bytes() if path.is_file() else None
