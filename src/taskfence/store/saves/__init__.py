"""Plain copies of versions of files that git does not have.

docs/reference/formats.md has their format.
"""
