"""What this clone knows of the agents' conversations."""
