"""Why work does not go into the integration branch, or may not begin."""

from taskfence.core.reasons import Reason
from taskfence.core.text import listed, printable


class MustWait(Reason):
    """Something else must happen first. The delivery is not at fault, so it is not sent back."""


class MergeConflict(Reason):
    """`causes` has a few words for each path where it is not about the same lines."""

    code = "merge_conflict"

    def __init__(self, task: str, paths: list[str], causes: dict[str, str]) -> None:
        places = [f"{path} ({causes[path]})" if path in causes else path for path in paths]
        text = f"task {task} conflicts in {listed(places)}. Nothing was integrated."
        super().__init__(self.code, text, "state_conflict", {"task": task, "paths": paths})


class PatchDoesNotFit(Reason):
    code = "patch_conflict"

    def __init__(self, task: str, path: str) -> None:
        text = _about_a_patch(task, path, "does not fit the file as it now is")
        super().__init__(self.code, text, "state_conflict", {"task": task, "paths": [path]})


class PatchTouchesOtherPaths(Reason):
    code = "patch_out_of_bounds"

    def __init__(self, task: str, path: str, others: list[str]) -> None:
        text = _about_a_patch(task, path, f"also touches {listed(others)}")
        super().__init__(self.code, text, "needs_rework", {"task": task, "paths": others})


class PatchedFileIsLent(MustWait):
    def __init__(self, task: str, path: str, borrower: str) -> None:
        text = _about_a_patch(task, path, f"must wait, since that file is lent to task {borrower}")
        super().__init__("shared_artifact", text, "state_conflict", {"task": task, "paths": [path]})


class IntegrationGoesFirst(Reason):
    def __init__(self, branch: str, is_running: bool) -> None:
        when = "when it has ended" if is_running else "now that it has ended"
        super().__init__(
            "integration_in_progress",
            f"commits kept outrunning an integration into {branch}, so that goes first. "
            f"Your changes are as they were; commit again {when}.",
        )


class PrerequisitesUnmet(Reason):
    def __init__(self, task: str, missing: list[str]) -> None:
        text = f"task {task} depends on work that is not there yet."
        details = {"route": None, "isolated_paths": [], "missing": missing}
        super().__init__("missing_prerequisite", text, "blocked", details)
        self.missing = missing


def _about_a_patch(task: str, path: str, fault: str) -> str:
    return f"task {task}'s patch to {printable(path)} {fault}. Nothing was integrated."
