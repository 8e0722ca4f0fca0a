"""Verdicts and hints, put into words."""
