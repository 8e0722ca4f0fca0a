"""The commands' work: gather facts, ask the core, write. Each returns an `Outcome` or raises."""
