"""A task's own worktree: making it, running in it, and removing it."""
