import os

from support import taskfence


def test_the_demo_goes_from_no_contract_to_a_handoff_whoever_runs_it(scratch_home):
    env = {"CLAUDECODE": "1", "TASKFENCE_OWNER": "mallory", "GIT_DIR": os.devnull}
    shown = taskfence("demo", cwd=scratch_home, env=env).expect(0).out
    moments = [
        *("[held_by_other]", "[destroys_foreign_work]", "Restored src/api/routes.py"),
        *("[owned_by_other]", "[shared_artifact]", "    42\n    43", "ready_to_resume"),
    ]
    assert sorted(moments, key=shown.index) == moments
