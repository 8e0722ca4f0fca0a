"""The set of contracts in a tree or folder. Each version of a file is parsed once."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache, cached_property, partial
from typing import Any, TypeVar

from taskfence.core import layout
from taskfence.core.contracts import (
    TASK_ID_RULE,
    Project,
    Skill,
    Terms,
    dependency_faults,
    is_task_id,
    with_defaults,
)
from taskfence.core.text import composed
from taskfence.core.value import Value
from taskfence.errors import TaskfenceError
from taskfence.git import objects
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.store import code_key
from taskfence.store.contracts.saved_text import UnreadableText, decode, line_of
from taskfence.system.site_packages import make_importable

MAX_BYTES = 1 << 20
MAX_TASKS = 10_000

_KINDS = {layout.TASKS_FOLDER: "task", layout.DONE_FOLDER: "task", layout.SKILLS_FOLDER: "skill"}

# A file's values, or the line and cause of its fault.
Parsed = dict[str, Any] | tuple[int, str]
# Plain values, fit to store: each folder's contracts by id, the `project`, `problems` and `paths`.
Filed = dict[str, dict[str, Any]]
Key = TypeVar("Key")


class ContractFile(Value):
    """A contract file. Its content is `data`, or else the git blob `id`."""

    id: str
    size: int
    data: bytes | None = None


class Contracts:
    def __init__(self, filed: Filed) -> None:
        self.project = project = Project(**filed["project"])
        self.tasks, self.done = (
            {name: with_defaults(Terms(**values), project) for name, values in filed[key].items()}
            for key in (layout.TASKS_FOLDER, layout.DONE_FOLDER)
        )
        self.skills = {name: Skill(**each) for name, each in filed[layout.SKILLS_FOLDER].items()}
        self.problems: dict[str, str] = filed["problems"]
        self.paths: dict[str, str] = filed["paths"]  # Each live task's file.


def kind_of(path: str) -> str:
    if path == layout.PROJECT_FILE:
        return "project"
    folder = path.rpartition("/")[0]
    return _KINDS[folder] if folder in _KINDS and layout.contract_id(path, folder) else ""


def id_of(path: str) -> str:
    return composed(layout.contract_id(path, path.rpartition("/")[0]))


def files_in_git(git: Git, names: Mapping[Key, str]) -> dict[Key, ContractFile]:
    """Those that exist among blobs named in git's way, such as `COMMIT:PATH`."""
    found = objects.find_blobs(git, set(names.values()))
    return {
        key: ContractFile(blob.id, blob.size)
        for key, name in names.items()
        if (blob := found.get(name))
    }


def files_in_tree(checkout: Checkout, tree: str) -> dict[str, ContractFile]:
    """`tree` is the `.taskfence` folder of some commit."""
    return {
        path: ContractFile(entry.id, entry.size)
        for name, entry in objects.all_entries(checkout.git, tree, sizes=True).items()
        if kind_of(path := f"{layout.FOLDER}/{name}") and entry.kind == "blob"
    }


def files_on_disk(root: str, paths: Iterable[str]) -> dict[str, ContractFile]:
    import hashlib

    files = {}
    for path in filter(kind_of, paths):
        try:
            with open(os.path.join(root, path), "rb") as file:
                data = file.read(MAX_BYTES + 1)
        except OSError as error:
            raise TaskfenceError(
                f"cannot read {path}: {error.strerror}.", "Mend or remove it."
            ) from None
        files[path] = ContractFile(hashlib.sha256(data).hexdigest(), len(data), data)
    return files


class ContractReader:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout

    def read(self, files: Mapping[str, ContractFile], flag_made: Collection[str] = ()) -> Contracts:
        """`flag_made` holds the ids that `depends_on` may name besides those of files."""
        return self._checked(Contracts(self._filed(files)), lambda: files, flag_made)

    def read_tree(self, tree: str, flag_made: Collection[str]) -> Contracts:
        """As `read` of `files_in_tree`. The result for the latest tree is cached."""
        files = partial(files_in_tree, self._checkout, tree)
        filed = code_key.cached(self._checkout, "contract-tree", tree, lambda: self._filed(files()))
        return self._checked(Contracts(filed), files, flag_made)

    def parse(self, files: Mapping[str, ContractFile]) -> dict[str, Parsed]:
        return self._parse_once({path: (kind_of(path), file) for path, file in files.items()})

    def parse_as(self, kind: str, files: Mapping[Key, ContractFile]) -> dict[Key, Parsed]:
        return self._parse_once({key: (kind, file) for key, file in files.items()})

    def _filed(self, files: Mapping[str, ContractFile]) -> Filed:
        filed: Filed = {key: {} for key in ("project", "problems", "paths", *_KINDS)}
        if sum(path.startswith(layout.TASKS_FOLDER) for path in files) > MAX_TASKS:
            filed["problems"][layout.TASKS_FOLDER] = (
                f"{layout.TASKS_FOLDER}: more than {MAX_TASKS:,} tasks; "
                f"move finished ones to {layout.DONE_FOLDER}."
            )
            files = {path: file for path, file in files.items() if kind_of(path) == "project"}
        for path, parsed in self.parse(files).items():
            if fault := parsed if isinstance(parsed, tuple) else _add(filed, path, parsed):
                line, cause = fault
                filed["problems"][path] = f"{path}:{line}: {cause}"
        return filed

    @cached_property
    def _parsed(self) -> dict[tuple[str, str], Parsed]:
        return code_key.recall(self._checkout, "contracts") or {}

    def _parse_once(self, files: Mapping[Key, tuple[str, ContractFile]]) -> dict[Key, Parsed]:
        wanted = {(kind, file.id): file for kind, file in files.values()}
        if new := {
            version: file for version, file in wanted.items() if version not in self._parsed
        }:
            if len(self._parsed) > 2 * (len(wanted) + MAX_TASKS):  # Drop old versions.
                self._parsed = {key: self._parsed[key] for key in wanted.keys() - new.keys()}
            content = self._loader(new.values())
            for (kind, blob), file in new.items():
                self._parsed[kind, blob] = _parse(kind, file, content)
            code_key.remember(self._checkout, "contracts", self._parsed)
        return {key: self._parsed[kind, file.id] for key, (kind, file) in files.items()}

    def _checked(
        self,
        contracts: Contracts,
        files: Callable[[], Mapping[str, ContractFile]],
        flag_made: Collection[str],
    ) -> Contracts:
        """With the faults of `depends_on` among its problems."""
        broken = (id_of(path) for path in contracts.problems if kind_of(path) == "task")
        known = {*contracts.tasks, *contracts.done, *broken, *flag_made}
        faults = dependency_faults(contracts.tasks, known)
        causes = {contracts.paths[task]: cause for task, cause in faults.items()}
        found = files() if causes else {}
        content = self._loader(found[path] for path in causes)
        for path, cause in causes.items():
            line = line_of(decode(content(found[path])), "depends_on")
            contracts.problems[path] = f"{path}:{line}: depends_on: {cause}"
        return contracts

    def _loader(self, files: Iterable[ContractFile]) -> Callable[[ContractFile], bytes]:
        wanted = {file.id for file in files if file.data is None and file.size <= MAX_BYTES}
        blobs = objects.read_blobs(self._checkout.git, wanted)
        return lambda file: blobs[file.id] if file.data is None else file.data


def _parse(kind: str, file: ContractFile, content: Callable[[ContractFile], bytes]) -> Parsed:
    if file.size > MAX_BYTES:
        return 1, "a contract may be at most 1 MiB; use folders or patterns, not lists of files."
    try:
        return _parser()(kind, content(file))
    except UnreadableText as fault:
        return fault.line, str(fault)


@cache
def _parser() -> Callable[[str, bytes], dict[str, Any]]:
    """pydantic is the slowest import of all."""
    make_importable()
    from taskfence.store.contracts.parser import parse

    return parse


def _add(filed: Filed, path: str, values: dict[str, Any]) -> tuple[int, str] | None:
    """Files a parsed contract under its id, or returns the fault that keeps it out."""
    folder, name = path.rpartition("/")[0], id_of(path)
    if path == layout.PROJECT_FILE:
        filed["project"] = values
        return None
    if not is_task_id(name):
        return 1, f"the file's name is its id, which takes {TASK_ID_RULE}; rename it."
    if folder == layout.TASKS_FOLDER and filed["paths"].setdefault(name, path) != path:
        return 1, f"{filed['paths'][name]} has the same id; rename one of them."
    filed[folder][name] = values
    return None
