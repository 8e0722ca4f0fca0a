"""Which modules go into the hooks' bytecode file, and which of them are read together."""

import json
import subprocess
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from taskfence import bytecode
from taskfence.store import hook_scripts

_PACKAGE = Path(hook_scripts.PACKAGE)
_ABOVE_THE_GUARDS = ("__main__", "api", "cli", "commands", "install", "tasks")
# The usual steps of a hook. What one imports beyond those before it is a bundle.
_STEPS = (
    "guards.agent.hook core.acts core.variables",
    "shell.analysis",
    "guards.checkouts guards.identity",
    "guards.agent.handling guards.agent.before",
    "guards.authors guards.spellings",
    "guards.facts",
    "guards.new_text guards.writes",
    "guards.look guards.ended_edits",
    "guards.agent.quiet_edits",
    "git.listing git.reflog",
    "git.working_tree",
    "guards.agent.checkout_looks",
    "guards.stakes",
)
# Only a fresh Python knows what an import brings with it, the library's modules included.
_FOLLOW_STEPS = """
import os, sys
sys.path.append(sys.argv[1])
import taskfence.launch
steps = [set(sys.modules)]
for step in sys.argv[2:]:
    for name in step.split():
        __import__(f"taskfence.{name}")
    steps.append(set(sys.modules))
import json
files = {name: getattr(module, "__file__", "") for name, module in sys.modules.items()}
print(json.dumps([{name: files[name] for name in sorted(b - a)} for a, b in zip(steps, steps[1:])]))
"""


@cache
def packed() -> bytes:
    bundles = _bundles()
    bundled = {name for bundle in bundles for name in bundle}
    alone = ({name: source} for name, source in _own_modules() if name not in bundled)
    return bytecode.pack([*bundles, *alone])


def _bundles() -> list[dict[str, str]]:
    argv = [sys.executable, "-I", "-S", "-c", _FOLLOW_STEPS, str(_PACKAGE.parent), *_STEPS]
    steps = json.loads(subprocess.run(argv, stdout=subprocess.PIPE, check=True).stdout)
    return [{name: file for name, file in step.items() if file.endswith(".py")} for step in steps]


def _own_modules() -> Iterator[tuple[str, str]]:
    for source in sorted(map(str, _PACKAGE.rglob("*.py"))):
        parts = source.removeprefix(f"{_PACKAGE.parent}/").removesuffix(".py").split("/")
        if parts[1] not in _ABOVE_THE_GUARDS:
            yield ".".join(parts).removesuffix(".__init__"), source
