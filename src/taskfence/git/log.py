"""Reading a range of commits: how many, what they say, and what they did to some files."""

from collections.abc import Collection, Iterator

from taskfence.git.process import Git, if_few

_WHATEVER_THE_CONFIG = ("--root", "--no-abbrev", "--no-renames", "--no-show-signature")


def commits_ahead(git: Git, of: str) -> int:
    """How many commits HEAD has that `of` lacks. An unborn HEAD has none."""
    return int(git.run("rev-list", "--count", "--ignore-missing", "HEAD", f"^{of}", "--").text)


def lines_changed(git: Git, commit: str, paths: Collection[str]) -> dict[str, tuple[int, int]]:
    """The lines added and removed since `commit`, in these files as they are on disk."""
    if not paths:
        return {}
    query = ("--literal-pathspecs", "diff-index", "--numstat", "-z", "--no-renames", commit, "--")
    rows = (row.split("\t", 2) for row in git.run(*query, *if_few(paths)).fields)
    return {path: (int(plus), int(minus)) for plus, minus, path in rows if plus != "-"}


def message_lines(
    git: Git, tip: str, since: str = "", most: int | None = None, containing: str = ""
) -> list[str]:
    """The lines of the commit messages' bodies, from `tip` back to `since`, newest commit first."""
    flags = ["--format=%b", "--no-commit-header"]
    if most is None:
        flags.append("--date-order")  # No parent before its child, whatever the clocks said.
    else:
        flags.append(f"--max-count={most}")
    if containing:
        flags += ["--fixed-strings", f"--grep={containing}"]
    return git.run("rev-list", *flags, _span(since, tip), "--").text.split("\n")


def file_versions(
    git: Git, tip: str, back_to: Collection[str], folder: str
) -> Iterator[tuple[str, str, str]]:
    """Each change in `folder` as commit, path and blob (zeros for a deletion), newest first.

    It follows first parents from `tip`, to what that has in common with all of `back_to`.
    """
    earliest = git.run("merge-base", "--octopus", tip, *back_to, ok=(0, 1)).text
    flags = ("--first-parent", "--raw", "-z", "--format=%H", *_WHATEVER_THE_CONFIG)
    commit, fields = "", iter(git.run("log", *flags, _span(earliest, tip), "--", folder).fields)
    for field in map(str.strip, fields):
        if field.startswith(":"):
            yield commit, next(fields), field.split()[3]
        else:
            commit = field


def _span(since: str, tip: str) -> str:
    return f"{since}..{tip}" if since else tip
