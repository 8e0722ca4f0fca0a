"""Which paths would this command line change? `analysis.analyze` answers without running it."""
