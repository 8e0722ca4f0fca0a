"""Draws the README's picture from a real run of `taskfence demo`: two agents in one file."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

from rich.console import Console
from rich.padding import Padding
from rich.terminal_theme import MONOKAI
from rich.text import Text

from taskfence.commands.demo.steps import Prompt
from taskfence.commands.demo.story import STORY

PICTURE = Path(__file__).with_name("demo.svg")
SCENES = slice(1, 4)  # Of the demo's headings.
COLUMNS, INDENT = 104, 2

# rich's own template loads a font from another host.
TEMPLATE = """\
<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">
<style>
.{unique_id}-matrix {{
    font-family: Menlo, Consolas, "DejaVu Sans Mono", monospace;
    font-size: {char_height}px;
}}
{styles}
</style>
<defs>{lines}</defs>
{chrome}
<g class="{unique_id}-matrix" transform="translate({terminal_x}, {terminal_y})">
{matrix}
</g>
</svg>
"""


def played_steps() -> list[dict]:
    env = os.environ | {"FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm"}
    env["COLUMNS"] = str(COLUMNS - INDENT)
    demo = [sys.executable, "-m", "taskfence", "demo", "--json"]
    run = subprocess.run(demo, env=env, stdout=subprocess.PIPE, check=True)
    return json.loads(run.stdout)["steps"]


def show(screen: Console, step: dict) -> None:
    prompt = "you$ " if step["who"] == "you" else f"{step['who']}> "
    screen.print(Text.assemble((prompt, "bold cyan"), (step["command"], "bold")))
    if output := Text.from_ansi(step["output"].rstrip()):
        output.highlight_regex("(?m)^taskfence: .*", "yellow")
        output.highlight_regex(r"(?m)^\+.*", "green")
        screen.print(Padding(output, (0, 0, 0, INDENT)))


def draw(steps: list[dict]) -> str:
    screen = Console(record=True, width=COLUMNS, file=io.StringIO())
    for number, heading in enumerate(list(STORY)[SCENES]):
        screen.print(Text(("\n# " if number else "# ") + heading, "dim"))
        played = (step for step in steps if step["heading"] == heading)
        for step in STORY[heading]:
            if isinstance(step, Prompt):  # The demo's JSON has only what was run.
                screen.print(Text(f'you, to {step.agent.name}: "{step.text}"', "cyan"))
            else:
                show(screen, next(played))
    return screen.export_svg(title="", theme=MONOKAI, code_format=TEMPLATE, unique_id="demo")


if __name__ == "__main__":
    PICTURE.write_text(draw(played_steps()), encoding="utf-8")
