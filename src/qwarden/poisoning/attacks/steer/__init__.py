"""`steer`: its plan, the part that follows it, and the rehearsal that settles its choices."""
