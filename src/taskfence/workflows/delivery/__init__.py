"""Getting work back into the integration branch."""
