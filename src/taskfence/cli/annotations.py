"""A refusal as GitHub Actions annotations, in which a file's name stays text."""

from taskfence.core.text import printable, printable_lines
from taskfence.errors import Refused

_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(refusal: Refused) -> str:
    """One annotation for each path, then the usual message for the job's log."""
    annotations = map(_annotation, refusal.details["violations"])
    # The runner obeys its older form of command, `##[name]`, anywhere in an ordinary line.
    message = printable_lines(f"taskfence: {refusal}").replace("##[", "##\\[")
    return "\n".join([*annotations, message])


def _annotation(violation: dict[str, str]) -> str:
    message = f"{violation['path']} is refused: {violation['reason']}"
    if whose := [f"{key} {violation[key]}" for key in ("task", "owner") if violation[key]]:
        message += f" ({', '.join(whose)})"
    file = violation["path"].translate(_IN_PROPERTIES)
    return printable(f"::error file={file},title=taskfence::{message.translate(_IN_MESSAGES)}")
