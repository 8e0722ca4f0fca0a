import os
import re
from pathlib import Path

from support import taskfence

ROOT = Path(__file__).parents[2]


def quoted_in(page):
    """Its first quotation is from the demo."""
    quotation, *_ = re.findall(r"^```text\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    return quotation.removesuffix("...\n").splitlines()


def test_the_demo_runs_for_anybody_and_says_what_the_manual_quotes(scratch_home):
    env = {"CLAUDECODE": "1", "TASKFENCE_OWNER": "mallory", "GIT_DIR": os.devnull}
    shown = taskfence("demo", cwd=scratch_home, env=env).expect(0).out
    moments = [
        *("taskfence undo --turn", "[held_by_other]", '+route("/cart")', '+route("/search")'),
        *("[destroys_foreign_work]", "Put back 1 line in src/api/routes.py"),
        *("[owned_by_other]", "[shared_artifact]", "    42\n    43", "ready_to_resume"),
    ]
    assert sorted(moments, key=shown.index) == moments
    # Ids and ages need not be the manual's.
    shown = re.sub(r"--lost \d+", "--lost 12", re.sub(r"\d+s ago", "0s ago", shown))
    quoted = quoted_in("README.md") + quoted_in("docs/everyday/saves.md")
    assert [line for line in quoted if line not in shown] == []
