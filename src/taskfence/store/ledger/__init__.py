"""The ledger's stored form, and the refs that hold it here and on a remote."""
