"""Values that are kept in place."""

import fcntl
import threading

import pytest

from taskfence.system import storage


@pytest.fixture
def file(tmp_path):
    return str(tmp_path / "folder/record")


def test_a_value_comes_back_as_it_grows_and_shrinks(file):
    for size in (10, 3000, 5, 4082, 4083, 9000, 1):
        assert storage.keep(file, "x" * size)
        assert storage.recall(file) == "x" * size


def test_a_reader_waits_for_a_write_that_it_has_caught_half_done(file):
    storage.keep(file, "old")
    new, read = (storage.seal("new") + b"$").ljust(4096, b"\0"), []
    reader = threading.Thread(target=lambda: read.append(storage.recall(file)))
    with open(file, "r+b", buffering=0) as writer:
        fcntl.flock(writer, fcntl.LOCK_EX)
        writer.write(new[:8])
        reader.start()
        reader.join(0.05)
        writer.write(new[8:])
    reader.join()
    assert read == ["new"]


def test_damage_reads_as_nothing_and_is_overwritten(file):
    storage.write(file, b"?" * 4096)
    assert storage.recall(file) is None
    assert storage.keep(file, "new") and storage.recall(file) == "new"
