"""The operating system: local files, locks and processes."""
