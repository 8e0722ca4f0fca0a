"""Patches on standard output: byte for byte in a pipe, and in a terminal as git shows its own."""

import os
import sys
from collections.abc import Iterator, Sequence

import click

from taskfence.core.authorship import Author
from taskfence.core.text import printable, quotation
from taskfence.core.work import handle_of
from taskfence.git import patches
from taskfence.git.patches import Patch
from taskfence.git.process import Git

_COLOURS = {"+": "green", "-": "red", "@": "cyan", "#": "yellow"}


def show(git: Git, found: Sequence[tuple[Author, Patch]], stat: bool) -> None:
    """`git apply` passes over the line that names each of several authors."""
    output = b"".join(
        (_heading(author) if len(found) > 1 or stat else b"") + (patch.stat if stat else patch.text)
        for author, patch in found
    )
    if not sys.stdout.isatty():
        click.echo(output, nl=False)
    elif output:
        lines = [_harmless(line) for line in output.decode(errors="replace").split("\n")]
        is_coloured = patches.wants_colour(git) and not os.environ.get("NO_COLOR")
        _page("\n".join(_coloured(lines) if is_coloured else lines), patches.pager(git))


def _heading(author: Author) -> bytes:
    about = f" {quotation(author.prompt)}" if author.prompt else ""
    return f"# {printable(handle_of(author))}{about}\n".encode()


def _harmless(line: str) -> str:
    """A file's content must not command the terminal."""
    return "\t".join(map(printable, line.removesuffix("\r").split("\t")))


def _coloured(lines: Sequence[str]) -> Iterator[str]:
    is_header = False
    for line in lines:
        is_header = line.startswith("diff --git ") or (is_header and line[:1] not in ("@", "#"))
        if is_header:
            yield click.style(line, bold=True) if line else line
        else:
            yield click.style(line, fg=colour) if (colour := _COLOURS.get(line[:1])) else line


def _page(text: str, pager: str) -> None:
    if not pager:
        click.echo(text, nl=False)
        return
    import subprocess

    env = {"LESS": "FRX", "LV": "-c", **os.environ}
    if subprocess.run(pager, shell=True, input=text.encode(), env=env).returncode == 127:
        click.echo(text, nl=False)  # There is no such pager.
