"""The ledger: its stored form, and how it is moved, here and on a remote."""
