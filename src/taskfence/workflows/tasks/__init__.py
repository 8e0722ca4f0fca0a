"""Who holds what: claims, handovers, requests and grants."""
