"""`demo`: a guided run with real git in a scratch repository. Every step's result is checked."""

import shutil
import tempfile
from pathlib import Path

from taskfence.commands.demo import story
from taskfence.commands.demo.stage import Stage
from taskfence.messages.outcome import Outcome, Progress


def demo(show: Progress, keep: bool) -> Outcome:
    folder = Path(tempfile.mkdtemp(prefix="taskfence-demo-")).resolve()
    try:
        stage = Stage(folder, story.FILES, show)
        for heading, steps in story.STORY.items():
            stage.play(heading, steps)
    finally:
        if not keep:
            shutil.rmtree(folder, ignore_errors=True)
    where = f"The repository is in {stage.shop}." if keep else "The scratch repository is removed."
    data = {"steps": stage.played, "path": str(stage.shop) if keep else None}
    return Outcome("ok", f"\nEvery step went as told. {where}\n{story.ENDING}", data)
