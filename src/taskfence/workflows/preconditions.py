"""Checking a skill's preconditions for real. An input's value never becomes shell syntax."""

import os
import re
from collections.abc import Mapping

from taskfence.workflows import checks
from taskfence.workflows.context import Context

_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w-]+)\}")
_TOKEN = re.compile(rf"{_PLACEHOLDER.pattern}|\\.|\$\(|.", re.DOTALL)


def is_met(
    check: Mapping[str, str], inputs: Mapping[str, object], context: Context, timeout: float
) -> bool:
    root, values = context.checkout.root, {key: str(value) for key, value in inputs.items()}
    if "exists" in check:
        path = _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), check["exists"])
        return os.path.exists(os.path.join(root, path))
    script = _with_parameters(check["run"], list(values))
    return (
        checks.run_check(script, root, timeout, context.progress, list(values.values()))["result"]
        == "passed"
    )


def _with_parameters(template: str, names: list[str]) -> str:
    """Turn each `{name}` into a positional parameter, quoted to fit the quotes around it."""
    script, quotes = [], [""]  # The open quote, at each depth of parentheses.
    for match in _TOKEN.finditer(template):
        token, quote = match[0], quotes[-1]
        if match[1] in names:
            parameter = f"${{{names.index(match[1]) + 1}}}"
            token = {"": f'"{parameter}"', '"': parameter, "'": f"'\"{parameter}\"'"}[quote]
        elif quote == "'":
            quotes[-1] = "" if token.endswith("'") else quote
        elif token == "$(" or (token == "(" and not quote):
            quotes.append("")
        elif token == ")" and not quote and len(quotes) > 1:
            quotes.pop()
        elif token in ("'", '"') and quote in ("", token):
            quotes[-1] = "" if quote else token
        script.append(token)
    return "".join(script)
