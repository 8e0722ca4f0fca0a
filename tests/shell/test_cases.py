"""The analysis against what commands really changed when the oracle ran them."""

import json
from pathlib import Path

import pytest
from cases import shell_oracle

CASES = [
    json.loads(line)
    for file in sorted(Path(shell_oracle.__file__).parent.glob("shell*.jsonl"))
    if not file.name.startswith("shell_faults")
    for line in file.read_bytes().splitlines()
]


def visible_changes(effects, root):
    """The reported writes as the oracle sees them: file by file, inside and not ignored."""
    paths = set()
    for write in effects.writes:
        path = Path(write.path)
        below = path.rglob("*") if write.tree else [path]
        paths.update(each for each in below if each.is_symlink() or not each.is_dir())
    inside = (path.relative_to(root) for path in paths if path.is_relative_to(root))
    return {
        path.as_posix()
        for path in inside
        if path.suffix != ".log" and not {"build", "__pycache__", ".git"} & set(path.parts)
    }


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_reports_what_the_command_changed(case, effects_of, root):
    effects = effects_of(case["command"])
    reported, changed = visible_changes(effects, root), set(case["changed"])
    if case["static"] or not effects.opaque:
        assert reported == changed
    else:
        assert reported - changed == set(case.get("also_judged", ()))
    if case["static"] and not changed:
        assert not effects.opaque
