"""All that taskfence keeps: contracts, the ledger, their cache, and conversations."""
