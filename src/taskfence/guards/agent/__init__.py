"""The agents' door: one decision path behind every client's tool hook."""
