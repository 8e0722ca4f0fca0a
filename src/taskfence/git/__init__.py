"""The only place that knows git's flags, output and files."""
