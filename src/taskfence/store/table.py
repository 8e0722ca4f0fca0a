"""A hash table in a file, so that a hook reads the few keys it needs and not the whole board.

The file is the header's length, the sealed header, one slot for each bucket, then the sealed
buckets. Each part is checked when it is read.
"""

from __future__ import annotations

import os

from taskfence.store import code_key
from taskfence.system.storage import digest, publish, seal, unseal
from taskfence.system.witnesses import unchanged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

    from taskfence.git.checkout import Checkout

_FILE = "snapshot"
_NUMBER = 4
_SLOT = 2 * _NUMBER
_KEYS_PER_BUCKET = 2


class DamagedTable(Exception):
    pass


class Table:
    def __init__(self, path: str) -> None:
        self._buckets: dict[int, dict[str, Any]] = {}
        self._descriptor = -1
        try:
            self._descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            found = os.fstat(self._descriptor)
        except OSError:
            raise DamagedTable from None
        self.path, self.written_at, self._size = path, found.st_mtime_ns, found.st_size
        length = int.from_bytes(self._read(0, _NUMBER))
        self._body_start = _NUMBER + length
        self.header, self._bucket_count = self._unsealed(_NUMBER, length)

    def __del__(self) -> None:
        if self._descriptor >= 0:
            os.close(self._descriptor)

    def is_current(self) -> bool:
        return unchanged(self.header["witnesses"])

    def get(self, key: str) -> Any:
        number = _bucket_of(key, self._bucket_count)
        if number not in self._buckets:
            slot = self._read(self._body_start + number * _SLOT, _SLOT)
            offset, length = int.from_bytes(slot[:_NUMBER]), int.from_bytes(slot[_NUMBER:])
            found, bucket = self._unsealed(self._body_start + offset, length)
            if found != number:
                raise DamagedTable
            self._buckets[number] = bucket
        return self._buckets[number].get(key)

    def with_header(self, header: Any) -> bytes:
        body = self._read(self._body_start, self._size - self._body_start)
        return _head(header, self._bucket_count) + body

    def _read(self, offset: int, length: int) -> bytes:
        if offset + length > self._size:
            raise DamagedTable
        try:
            return os.pread(self._descriptor, length, offset)
        except OSError:
            raise DamagedTable from None

    def _unsealed(self, offset: int, length: int) -> Any:
        value = unseal(self._read(offset, length))
        if value is None:
            raise DamagedTable
        return value


def stored_table(checkout: Checkout) -> Table | None:
    """The table that this code made for this repository, whether or not it is current."""
    try:
        table = Table(checkout.local(_FILE))
    except DamagedTable:
        return None
    return table if table.header.get("for") == made_for(checkout) else None


def store_table(checkout: Checkout, packed: bytes) -> None:
    publish(checkout.local(_FILE), packed)


def made_for(checkout: Checkout) -> tuple[object, str]:
    return code_key.key(checkout), checkout.common_dir


def pack(header: Any, entries: Mapping[str, Any]) -> bytes:
    count = len(entries) // _KEYS_PER_BUCKET + 1
    buckets: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, value in entries.items():
        buckets[_bucket_of(key, count)][key] = value
    sealed = [seal(numbered) for numbered in enumerate(buckets)]
    slots, offset = [], count * _SLOT
    for bucket in sealed:
        slots.append(offset.to_bytes(_NUMBER) + len(bucket).to_bytes(_NUMBER))
        offset += len(bucket)
    return b"".join([_head(header, count), *slots, *sealed])


def _head(header: Any, bucket_count: int) -> bytes:
    sealed = seal((header, bucket_count))
    return len(sealed).to_bytes(_NUMBER) + sealed


def _bucket_of(key: str, count: int) -> int:
    return digest(key.encode("utf-8", "surrogatepass")) % 0xFFFFFFFB % count
