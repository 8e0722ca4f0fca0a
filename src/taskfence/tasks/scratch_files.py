"""The ignored files that a scratch checkout needs: dependencies, hook runners and settings.

A link to a whole environment would write through: one `npm ci` would empty the real one. So an
environment's own folders and small files are copied, and only the packages in it are linked.
"""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from taskfence.core.ignored import BUILD_FOLDERS, CACHE_FOLDERS
from taskfence.core.layout import is_inside
from taskfence.git import working_tree
from taskfence.git.scratch_checkout import ScratchCheckout

_SMALL_FILE = 1 << 20
_SMALL_FOLDER = 100  # Files and folders, at any depth.
_LINKED = (
    *("vendor", "bower_components", "jspm_packages", "Pods", "deps", "__pypackages__"),
    *(".bundle", ".yarn", ".pixi", ".conda", ".direnv", ".terraform"),
)
_BUILD_OUTPUT = (
    *BUILD_FOLDERS,
    *CACHE_FOLDERS,
    *(".vite", ".vite-temp", ".tmp", ".eslintcache", ".coverage"),
)
_BUILT_FILES = (".pyc", ".o", ".class", ".tsbuildinfo", ".log")
# Needed at the root even where git neither tracks nor ignores them.
_ALWAYS = (
    *("node_modules", ".venv", "venv", ".husky", ".pre-commit-config.yaml", "prek.toml"),
    *("lefthook.yml", ".lefthook.yml", "lefthook-local.yml"),
)


def furnish(scratch: ScratchCheckout) -> None:
    real = Path(scratch.real.root)
    furnisher, added = _Furnisher(scratch), []
    for name in dict.fromkeys((*_ALWAYS, *working_tree.ignored_paths(scratch.real.git))):
        source, target = real / name, scratch.root / name
        has_room = target.parent.is_dir() and target.parent.resolve() == target.parent
        if has_room and os.path.lexists(source) and not os.path.lexists(target):
            with suppress(FileNotFoundError, PermissionError):  # Others are at work there.
                furnisher.bring(source, target)
            added.append(name)
    scratch.ignore(added)


class _Furnisher:
    def __init__(self, scratch: ScratchCheckout) -> None:
        self._scratch = scratch
        real = scratch.real
        # An editable install may name a worktree that lies in the checkout.
        inner = [each.root for each in real.linked_worktrees() if is_inside(each.root, real.root)]
        roots = (re.escape(os.fsencode(root)) for root in sorted([*inner, real.root], reverse=True))
        self._real_root = re.compile(rb"(?:%b)(?![\w.-])" % b"|".join(roots))

    def bring(self, source: Path, target: Path) -> None:
        if source.name == "node_modules" and source.is_dir():
            self._mirror(source, target, _holds_node_packages)
        elif (source / "pyvenv.cfg").is_file():
            self._mirror(source, target, _holds_python_packages)
        elif source.is_symlink():
            self._copy_link(source, target)
        elif source.name in _LINKED or (source / "conda-meta").is_dir():
            target.symlink_to(source)
        elif _is_output(source) or not _is_small(source):
            return
        elif source.is_dir():
            target.mkdir()
            for each in source.iterdir():
                self.bring(each, target / each.name)
        elif source.is_file():
            shutil.copy2(source, target)

    def _mirror(self, source: Path, target: Path, is_opened: Callable[[Path], bool]) -> None:
        target.mkdir()
        for each in source.iterdir():
            twin = target / each.name
            if each.is_symlink():
                self._copy_link(each, twin)
            elif each.is_dir() and is_opened(each):
                self._mirror(each, twin, is_opened)
            elif each.is_file() and _is_small(each):
                self._copy_pointing_here(each, twin)
            elif not (each.name.startswith((".", "__")) and each.name in _BUILD_OUTPUT):
                twin.symlink_to(each)

    def _copy_link(self, link: Path, twin: Path) -> None:
        """One that leads into the checkout, as a workspace's does, leads into the scratch one."""
        leads_to = os.path.normpath(link.parent / os.readlink(link))
        twin.symlink_to(self._scratch.twin_of(leads_to))

    def _copy_pointing_here(self, source: Path, twin: Path) -> None:
        """A script's first line and an editable install name the checkout by its absolute path."""
        content = source.read_bytes()
        if b"\0" not in content:
            content = self._real_root.sub(lambda _: os.fsencode(self._scratch.root), content)
        twin.write_bytes(content)
        shutil.copymode(source, twin)


def _holds_node_packages(folder: Path) -> bool:
    return folder.name == ".bin" or folder.name.startswith("@")


def _holds_python_packages(folder: Path) -> bool:
    if folder.parent.name == "site-packages":  # To uv, a linked record is a missing package.
        return folder.suffix == ".dist-info"
    return folder.name in ("bin", "lib", "site-packages") or folder.parent.name == "lib"


def _is_output(path: Path) -> bool:
    is_apart = any(os.path.lexists(path / mark) for mark in ("CACHEDIR.TAG", ".git"))
    return is_apart or path.name in _BUILD_OUTPUT or path.suffix in _BUILT_FILES


def _is_small(path: Path) -> bool:
    if not path.is_dir():
        return path.stat().st_size <= _SMALL_FILE
    count = 0
    for _, folders, files in os.walk(path):
        if (count := count + len(folders) + len(files)) > _SMALL_FOLDER:
            return False
    return True
