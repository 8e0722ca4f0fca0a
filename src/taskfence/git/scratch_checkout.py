"""A checkout of a commit plus some files, in a repository of its own in the temporary folder.

It reads the real repository's objects, and has copies of its refs and settings. So nothing that
runs there can move a real branch, stash or index, and the real git directory may be read-only.
"""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from taskfence.core.lines.text import Text
from taskfence.git import objects
from taskfence.git.checkout import Checkout, checkout_at
from taskfence.git.hook_files import FORWARDING, LAUNCHER
from taskfence.git.process import Git, GitError, nul_joined
from taskfence.system import storage

_PREFIX = "taskfence-checkout-"
_HOOK_FOLDERS = ("hooks", "hooks.before-taskfence", FORWARDING)
_FILTERS_KEYS = ("git-crypt", "crypt")
# These say where the real repository is, or how it is laid out.
_NOT_INHERITED = ("include.", "includeif.", "extensions.", "core.worktree")
_OWN_SETTINGS = {
    "core.bare": "false",
    "core.fsmonitor": "false",
    "core.preloadindex": "false",  # Its threads cost more than they save on missing files.
    "core.repositoryformatversion": "1",
    "core.splitindex": "false",
    "gc.auto": "0",
    "index.sparse": "false",
    "maintenance.auto": "false",
}
# Only the real repository knows who wrote what. A commit is judged there, and a push is not made.
_LAUNCHER = """\
[ "$1" = pre-push ] || exit 0
echo "taskfence: this is a scratch checkout. Push from the real one." >&2
exit 1
"""
_NO_HOOKS = ("-c", "core.hooksPath=/dev/null")
_WITH_FILES = ("--reset", "-u", "--no-recurse-submodules")
# With this, git does not look for the files that a sparse checkout leaves out.
_OVERLOOKS_FILES = "sparse.expectFilesOutsideOfPatterns"


Files = Mapping[str, Text | None]  # By path from the root. None is a deleted file.


@contextmanager
def scratch_checkout(real: Checkout, commit: str, branch: str = "") -> Iterator["ScratchCheckout"]:
    """Its HEAD is detached unless there is a `branch`. An unborn branch has no `commit`."""
    _sweep()
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX)).resolve()
    with storage.Lock(f"{folder}/lock"):
        try:
            (folder / ".gitignore").write_text("*\n")  # TMPDIR may lie in the real checkout.
            root = folder / "work" / Path(real.root).name
            yield ScratchCheckout(real, root, commit, branch)
        finally:
            _remove(folder)


def _sweep() -> None:
    """Remove the checkouts of commands that were killed. One with no `work` is not locked yet."""
    for work in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/work"):
        with suppress(OSError), storage.Lock(f"{work.parent}/lock", wait=False) as lock:
            if lock.held and work.parent.lstat().st_uid == os.getuid():
                _remove(work.parent)


def _remove(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)  # It follows no link.


class ScratchCheckout:
    def __init__(self, real: Checkout, root: Path, commit: str, branch: str = "") -> None:
        self.real, self.root, self.base = real, root, commit
        self.git_dir = root / ".git"
        self.git = Git(str(root))
        self.has_files = False
        for folder in ("objects/info", "refs", "info"):
            (self.git_dir / folder).mkdir(parents=True)
        self._write("objects/info/alternates", f"{real.common_dir}/objects\n")
        self._write("HEAD", f"ref: refs/heads/{branch}\n" if branch else f"{commit}\n")
        if branch and commit:
            self._write(f"refs/heads/{branch}", f"{commit}\n")
        self._settings = self._inherit_settings()
        self._copy_in("info", "shallow")
        for name in _FILTERS_KEYS:
            if os.path.exists(key := f"{real.common_dir}/{name}"):
                (self.git_dir / name).symlink_to(key)

    def configure(self, key: str, value: str) -> None:
        self._write("config", _config_entry(key, value), os.O_APPEND)

    def share_large_files(self) -> None:
        """What Git LFS stores for a commit must outlast the scratch checkout."""
        store = self._settings.get("lfs.storage") or "lfs"
        self.configure("lfs.storage", os.path.join(self.real.common_dir, store))

    def ignore(self, paths: list[str]) -> None:
        """A pattern for a folder, such as `vendor/`, does not match a link to one."""
        escaped = ("".join(c if c.isalnum() or c == "/" else f"\\{c}" for c in p) for p in paths)
        self._write("info/exclude", "".join(f"\n/{each}" for each in escaped), os.O_APPEND)

    def twin_of(self, path: str) -> str:
        """Where a real path is here. One outside the real checkout stays as it is."""
        with suppress(ValueError):
            return str(self.root / self.real.relative(path))
        return path

    def check_out(self) -> None:
        """Write the commit's files, as far as the real checkout has them: it may be sparse."""
        self.has_files = True
        self._copy_in(*_HOOK_FOLDERS)
        self._write(LAUNCHER, _LAUNCHER)
        refs = self.real.git.run("for-each-ref", "--format=%(objectname) %(refname)").output
        (self.git_dir / "packed-refs").write_bytes(refs)
        if limits := storage.read(f"{self.real.git_dir}/info/sparse-checkout"):
            (self.git_dir / "info/sparse-checkout").write_bytes(limits)
        if self.base:
            self.run("read-tree", *_WITH_FILES, self.base)
        if (self.root / ".gitmodules").exists():
            self._check_out_submodules()

    @contextmanager
    def filling_index(self) -> Iterator[None]:
        """In place of `check_out`, where no files are needed. Git does it during the block.

        It is a sparse checkout of nothing, which spares a commit the search for each missing file.
        """
        self.configure("core.sparseCheckout", "true")
        self.configure("core.sparseCheckoutCone", "false")
        self.configure(_OVERLOOKS_FILES, "true")
        self._write("info/sparse-checkout", "")
        tree = self.base or objects.empty_tree(self.git)
        fill = (*_NO_HOOKS, "read-tree", *_WITH_FILES, tree)
        with self.git.start(*fill) as running:
            yield
            if (done := running.finish()).code:
                raise GitError(fill, done.error)

    def stage(self, files: Files) -> None:
        """Write these files and add them, through git's filters."""
        deleted = [path for path, file in files.items() if file is None]
        written = {path: file for path, file in files.items() if file}
        for path in deleted:
            storage.remove(str(self.root / path))
            for above in Path(path).parents[:-1]:  # As git does. Python imports an empty folder.
                storage.remove_folder(str(self.root / above))
        for path, file in written.items():
            self._put(path, file)
        if deleted:
            self.run("update-index", "--force-remove", "-z", "--stdin", stdin=nul_joined(deleted))
        if written:
            add = ("-c", f"{_OVERLOOKS_FILES}=false", "update-index", "--add", "--replace")
            self.run(*add, "-z", "--stdin", stdin=nul_joined(written))

    def staged_tree(self) -> str:
        return self.run("write-tree")

    def changed_since(self, tree: str) -> list[str]:
        """The tracked files that are no longer as `tree` has them."""
        flags = (*objects.NAMES_ONLY, "--ignore-submodules=all")
        return self.git.run(*_NO_HOOKS, "diff", *flags, tree, "--").fields

    def run(self, *args: str, stdin: bytes = b"") -> str:
        return self.git.run(*_NO_HOOKS, *args, stdin=stdin).text

    def _put(self, path: str, file: Text) -> None:
        place = self.root / path
        for above in reversed(Path(path).parents[:-1]):
            storage.remove(str(self.root / above))  # A file or a link that has become a folder.
        storage.remove(str(place))
        _remove(place)
        place.parent.mkdir(parents=True, exist_ok=True)
        if stat.S_ISLNK(file.mode):
            place.symlink_to(os.fsdecode(file.content))
        else:
            place.write_bytes(file.content)
            place.chmod(stat.S_IMODE(file.mode))

    def _check_out_submodules(self) -> None:
        for path, entry in objects.all_entries(self.git, self.base).items():
            inner = entry.kind == "commit" and checkout_at(f"{self.real.root}/{path}")
            if inner and objects.commit_id(inner.git, entry.id):
                ScratchCheckout(inner, self.root / path, entry.id).check_out()

    def _inherit_settings(self) -> dict[str, str]:
        """Each as it applies to the real checkout, since an include may depend on its path."""
        listing = self.real.git.run("config", "--list", "-z", "--show-scope").fields
        entries, in_force = [], {}
        for scope, entry in zip(listing[::2], listing[1::2], strict=True):
            key, has_value, value = entry.partition("\n")
            in_force[key] = value
            is_wanted = key == "extensions.objectformat" or not key.startswith(_NOT_INHERITED)
            if is_wanted and scope != "command":
                entries.append(_config_entry(key, value if has_value else "true"))
        entries += [_config_entry(key, value) for key, value in _OWN_SETTINGS.items()]
        self._write("config", "".join(entries))
        return in_force

    def _copy_in(self, *names: str) -> None:
        source = Path(self.real.common_dir)
        for name in names:
            if (source / name).is_dir():
                unwanted = shutil.ignore_patterns("*.sample", "sparse-checkout")
                shutil.copytree(
                    source / name, self.git_dir / name, True, unwanted, dirs_exist_ok=True
                )
            elif (source / name).exists():
                shutil.copy(source / name, self.git_dir)

    def _write(self, name: str, text: str, flags: int = os.O_TRUNC) -> None:
        storage.put(str(self.git_dir / name), os.fsencode(text), flags)


def _config_entry(key: str, value: str) -> str:
    section, _, rest = key.partition(".")
    subsection, has_subsection, name = rest.rpartition(".")
    header = f"{section} {_quoted(subsection)}" if has_subsection else section
    return f"[{header}]\n\t{name} = {_quoted(value)}\n"


def _quoted(text: str) -> str:
    escaped = text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
    return f'"{escaped}"'
