"""The one compiled loop, and the learners, attacks and defences that plug into it."""
