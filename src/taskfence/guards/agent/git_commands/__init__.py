"""Judging the git commands in an agent's shell. Start at `actions.py`."""
