"""The operating system: local files, locks, processes and bytecode."""
