"""Checking a skill's preconditions for real. An input's value never becomes shell syntax."""

import os
import re
from collections.abc import Mapping

from taskfence.core.text import listed, quoted
from taskfence.tasks import checks, running
from taskfence.tasks.context import Context

_PLACEHOLDER = re.compile(r"(?<!\$)\{([\w-]+)\}")
_TOKEN = re.compile(rf"{_PLACEHOLDER.pattern}|\\.|\$\(|.", re.DOTALL)

_WORD = r"""(?: '[^']*' | "(?:\\.|[^"\\])*" | \\. | [^\s'"\\;|&] )+"""
# Text that is read as code a second time, after the shell has put the value into it.
_CODE = re.compile(
    rf"""
      \beval (?:\s+{_WORD})+
    | \$\(\( .*? \)\)
    | (?<![\w.]) (?:(?:ba|da|k|z)?sh|python[\d.]*|node|perl|ruby)
      (?:\s+[-\w]+)*? \s+-[a-z]*[ce] \s+{_WORD}
    """,
    re.VERBOSE | re.DOTALL,
)


def is_met(
    check: Mapping[str, str], inputs: Mapping[str, object], context: Context, timeout: float
) -> bool:
    root, values = context.checkout.root, {key: str(value) for key, value in inputs.items()}
    if "exists" in check:
        path = _PLACEHOLDER.sub(lambda match: values.get(match[1], match[0]), check["exists"])
        return os.path.exists(os.path.join(root, path))
    if unsafe := _would_become_code(check["run"], values):
        context.progress(f"not run, as it would read {listed(unsafe)} as code: {check['run']}")
        return False
    script = _with_parameters(check["run"], list(values))
    runner = running.unconfined(context.checkout, context.guarded.board)
    outcome = checks.run_check(script, runner, timeout, context.progress, list(values.values()))
    return outcome["result"] == "passed"


def _would_become_code(template: str, values: dict[str, str]) -> list[str]:
    """The inputs that stand in a nested script, such as that of `sh -c`, and are no plain word."""
    in_code = {name for code in _CODE.findall(template) for name in _PLACEHOLDER.findall(code)}
    return [name for name, value in values.items() if name in in_code and quoted(value) != value]


def _with_parameters(template: str, names: list[str]) -> str:
    """Turn each `{name}` into a positional parameter, quoted to fit the quotes around it."""
    script: list[str] = []
    opened = [""]  # The quotes, backticks and parentheses that are open, innermost last.
    for match in _TOKEN.finditer(template):
        if match[1] in names:
            script.append(_parameter(names.index(match[1]) + 1, inside=opened[-1]))
        else:
            script.append(match[0])
            _follow_quoting(opened, match[0])
    return "".join(script)


def _parameter(position: int, inside: str) -> str:
    expansion = f"${{{position}}}"
    if inside == '"':
        return expansion
    return f"'\"{expansion}\"'" if inside == "'" else f'"{expansion}"'


def _follow_quoting(opened: list[str], token: str) -> None:
    inside = opened[-1]
    if inside == "'":
        if token.endswith("'"):  # A backslash escapes nothing here.
            opened.pop()
    elif token == inside != "(" or (token == ")" and inside == "("):
        opened.pop()
    elif token in ("$(", "`") or (token in ("'", '"', "(") and inside != '"'):
        opened.append(token[-1])
