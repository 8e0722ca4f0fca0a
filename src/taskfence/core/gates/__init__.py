"""The four gates that `taskfence assess` asks: isolation, skills, recovery and handoff."""
