"""Which of the files that git ignores are worth a save, and whose loss is worth a word.

Most are made by tools, and agents clear those away all day. A few exist nowhere else.
"""

from __future__ import annotations

from taskfence.core.layout import is_secret

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

CROWD = 200  # Nobody makes this many files by hand.
# The usual names of the folders in which tools keep their caches, and into which they build.
CACHE_FOLDERS = (
    *("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".tox", ".nox", ".gradle"),
    *(".next", ".nuxt", ".svelte-kit", ".turbo", ".parcel-cache"),
)
BUILD_FOLDERS = ("build", "_build", "dist", "out", "target", "obj", "coverage", "htmlcov", ".cache")

# A folder of this name, or with such a file in it, is filled by a tool and never saved.
GENERATED_FOLDERS = (*CACHE_FOLDERS, "node_modules", ".hypothesis")
MARKS_OF_GENERATED = ("CACHEDIR.TAG", "pyvenv.cfg", "conda-meta")

# These are most likely a tool's output. They are saved in case they are not, and nothing is said.
_OUTPUT_FOLDERS = (
    *BUILD_FOLDERS,
    *("bin", "vendor", "cache", "log", "logs", "generated", "test-results", "playwright-report"),
)
_OUTPUT_ENDINGS = (
    *(".log", ".o", ".a", ".d", ".so", ".dylib", ".dll", ".exe", ".class", ".jar", ".pyc", ".map"),
    *(".pid", ".lock", "-lock.json", ".tmp", ".tsbuildinfo", "cache", ".coverage", "coverage.xml"),
    *(".aux", ".toc", ".out", ".ds_store", "thumbs.db"),
)


def is_output(name: str) -> bool:
    """`name` is from the checkout's root, here and below."""
    *folders, last = name.lower().split("/")
    is_among_output = any(each in _OUTPUT_FOLDERS or each.endswith(".egg-info") for each in folders)
    return (is_among_output or last.endswith(_OUTPUT_ENDINGS)) and not is_secret(name)


def is_precious(name: str, is_callers_own: bool, is_older: bool) -> bool:
    """Whether a conversation is told that it lost this file, and may not sweep it away unsaved.

    `is_older` than the conversation. A person often fills in a secret while that goes on.
    """
    return not (is_callers_own or is_output(name)) and (is_older or is_secret(name))


def without_crowds(paths: Collection[str]) -> list[str]:
    """Less the hundreds with one extension in one folder. A database beside them stays."""

    def kind_of(path: str) -> tuple[str, str]:
        folder, _, name = path.rpartition("/")
        return folder, name.rpartition(".")[2] if "." in name else ""

    sizes: dict[tuple[str, str], int] = {}
    for kind in map(kind_of, paths):
        sizes[kind] = sizes.get(kind, 0) + 1
    return [path for path in paths if sizes[kind_of(path)] < CROWD]


def keeps_what_it_had(old: bytes, new: bytes) -> bool:
    """Every line, in any order and however it is spaced."""
    old_lines, new_lines = ({b"".join(line.split()) for line in t.splitlines()} for t in (old, new))
    return old_lines - {b""} <= new_lines
