import gc
import os
import subprocess
import sys
import time
from pathlib import Path

import harness
import pytest
from support import FILES, Repo

SERVER = Path(harness.__file__).with_name("folding_fs.py")


@pytest.fixture
def repo(tmp_path):
    """On a file system that ignores case and Unicode form, as macOS's does."""
    backing, mount = tmp_path / "backing", tmp_path / "mount"
    backing.mkdir()
    mount.mkdir()
    with subprocess.Popen([sys.executable, SERVER, backing, mount]) as server:
        try:
            while not os.path.ismount(mount):
                assert server.poll() is None, "could not mount: run `make test-folding`"
                time.sleep(0.02)
            yield Repo.create(mount / "MyApp", files=FILES | {"docs/caf\u00e9.md": "# Menu\n"})
        finally:
            gc.collect()  # Closes the files that the test has left open there.
            server.terminate()
