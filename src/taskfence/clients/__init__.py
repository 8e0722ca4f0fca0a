"""One module for each coding agent's client."""
