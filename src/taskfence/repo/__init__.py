"""Everything stored: git, contract files, the ledger, the snapshot and this clone's local files."""
