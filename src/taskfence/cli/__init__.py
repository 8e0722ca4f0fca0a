"""The command line: read arguments, call one workflow, print what it says."""
