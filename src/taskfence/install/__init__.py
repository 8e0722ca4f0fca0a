"""Putting the guards in place, proving that they fire, and taking them out again."""
