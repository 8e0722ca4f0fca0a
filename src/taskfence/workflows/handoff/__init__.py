"""Going on from earlier work: resuming, recovering, and the brief."""
