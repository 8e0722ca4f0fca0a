"""One module for each command. It gathers facts, asks the core and writes; none imports another."""
