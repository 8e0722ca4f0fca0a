"""The doors: git hooks and agents' tool hooks. What they run to allow a call must stay lean."""

GIT_HOOK_NAMES = (
    "pre-commit",
    "pre-merge-commit",
    "prepare-commit-msg",
    "pre-applypatch",
    "pre-push",
    "pre-receive",
)
