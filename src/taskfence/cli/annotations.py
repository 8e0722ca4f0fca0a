"""A refusal as GitHub Actions annotations, in which a file's name stays text."""

from taskfence.core.errors import Refused
from taskfence.core.text import counted, printable

_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def github_annotations(refusal: Refused) -> str:
    violations = refusal.details["violations"]
    lines = []
    for violation in violations:
        whose = ", ".join(f"{key} {violation[key]}" for key in ("task", "owner") if violation[key])
        message = f"{violation['path']} is refused: {violation['reason']}" + (
            f" ({whose})" if whose else ""
        )
        file = violation["path"].translate(_IN_PROPERTIES)
        lines.append(
            printable(f"::error file={file},title=taskfence::{message.translate(_IN_MESSAGES)}")
        )
    return "\n".join([*lines, f"taskfence: refused {counted(len(violations), 'path')}."])
