"""The attacks, one module each. `catalogue` builds them by name."""
