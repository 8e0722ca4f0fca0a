"""`make bench`: install this checkout into a fresh virtual environment, and measure there."""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

HERE = Path(__file__).resolve().parent

with tempfile.TemporaryDirectory(prefix="taskfence-bench-") as folder:
    venv.create(f"{folder}/venv", with_pip=True, symlinks=True)
    python = f"{folder}/venv/bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", HERE.parent], check=True)
    # Its start-up hook would slow the baseline, and so flatter every ratio.
    subprocess.run([python, "-m", "pip", "uninstall", "--quiet", "--yes", "setuptools"], check=True)
    sys.exit(subprocess.run([python, "-B", HERE / "measure.py", folder, *sys.argv[1:]]).returncode)
