"""The learner, the route that is read from it, and what to isolate."""
