"""A suspect log: what was tampered with, what that decided, and what can still be proved."""
