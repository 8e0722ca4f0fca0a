"""What the installation tests share."""

import os
import shutil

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
