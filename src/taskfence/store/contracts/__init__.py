"""Contract files, from their bytes to plain values."""
