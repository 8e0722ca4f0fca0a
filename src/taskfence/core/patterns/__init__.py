"""The pattern language of contracts: its syntax, matching, and overlap."""
