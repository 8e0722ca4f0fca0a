"""Plain copies of versions of files that git does not have. docs/formats.md has their format."""
