"""Joining several checkouts' work: by the rules of `[merge]`, and to see what conflicts."""
