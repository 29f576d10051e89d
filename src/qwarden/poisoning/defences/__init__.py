"""What a learner's owner can do about poisoned rewards."""
