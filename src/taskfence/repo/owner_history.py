"""Noticing that a contract's `owner` changed and changed back, which its present value hides."""

from collections.abc import Mapping

from taskfence.core import layout
from taskfence.core.records import TaskRecord
from taskfence.core.tasks import overrides_owner
from taskfence.repo.checkout import Checkout
from taskfence.repo.contracts import ContractReader, Contracts, File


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
    """Those of `records` whose contract has named another owner since they were decided."""
    if not records:
        return set()
    starts = "".join(f"{record['decided_on']}\n" for record in records.values())
    # Each record's own start ends its window below; this only bounds the walk.
    oldest = checkout.git.attempt(
        "rev-list", "--no-walk", "--ignore-missing", "--stdin", stdin=starts.encode()
    )
    if not oldest.text:
        return set()
    log = checkout.git.run(
        *(
            "log",
            "--first-parent",
            "--sparse",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--format=%H",
        ),
        *(
            "--no-show-signature",
            "-z",
            f"{oldest.text.split()[-1]}..{trunk}",
            "--",
            layout.TASKS_FOLDER,
        ),
    )
    found, passed = set(), set()
    fields = iter(log.fields)
    for item in fields:
        if not item.lstrip().startswith(":"):
            passed.add(item.strip())
            continue
        blob, path = item.split()[3], next(fields)
        task = layout.contract_id(path, layout.TASKS_FOLDER)
        if task in records and records[task]["decided_on"] not in passed and blob.strip("0"):
            values = reader.parse({path: File(blob, 0)})[path]
            if isinstance(values, dict) and values.get("owner") != records[task]["contract_owner"]:
                found.add(task)
    return found
