"""Noticing that a contract's `owner` changed and changed back, which its present value hides."""

from collections.abc import Collection, Mapping

from taskfence.core import layout
from taskfence.core.records import TaskRecord
from taskfence.core.tasks import overrides_owner
from taskfence.git import log, objects
from taskfence.git.checkout import Checkout
from taskfence.git.process import Git
from taskfence.store.contracts.reader import ContractReader, Contracts, files_in_git, id_of, kind_of

# A task's contract as a commit left it: (task, commit).
_Version = tuple[str, str]


def overriding(contracts: Contracts, records: Mapping[str, TaskRecord]) -> dict[str, TaskRecord]:
    """The records that set aside an owner whom a live contract names."""
    return {
        task: record
        for task, record in records.items()
        if (terms := contracts.tasks.get(task))
        and overrides_owner(record, terms)
        and terms.owner not in ("", record["owner"])
        and record.get("decided_on")
    }


def lapsed(
    checkout: Checkout, trunk: str, reader: ContractReader, records: Mapping[str, TaskRecord]
) -> set[str]:
    """Those of `records` whose contract has stopped naming its owner since they were decided."""
    git = checkout.git
    starts = objects.present_commits(
        git, {record["decided_on"] for record in records.values()} - {trunk}
    )
    if not starts:
        return set()
    tasks = {task for task, record in records.items() if record["decided_on"] in starts}
    blobs = {key: blob for key, blob in _versions(git, trunk, starts).items() if key[0] in tasks}
    parsed = reader.parse_as("task", files_in_git(git, blobs))
    latest_change: dict[str, str] = {}
    for task, commit in blobs:
        values = parsed.get((task, commit), {})  # A deleted contract names nobody.
        if isinstance(values, dict) and values.get("owner") != records[task]["contract_owner"]:
            latest_change.setdefault(task, commit)
    windows = {
        task: (commit, records[task]["decided_on"]) for task, commit in latest_change.items()
    }
    came_first = {window for window in set(windows.values()) if objects.is_ancestor(git, *window)}
    return {task for task, window in windows.items() if window not in came_first}


def _versions(git: Git, trunk: str, starts: Collection[str]) -> dict[_Version, str]:
    """Newest first, back to the earliest of `starts`: the blob of each, or zeros if deleted."""
    blobs: dict[_Version, str] = {}
    for commit, path, blob in log.file_versions(git, trunk, starts, layout.FOLDER):
        if kind_of(path) == "task":
            # A move to done/ deletes one file and adds another, and the contract lives on.
            version = (id_of(path), commit)
            blobs[version] = max(blob, blobs.get(version, ""))
    return blobs
