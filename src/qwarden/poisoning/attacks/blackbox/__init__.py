"""Attacks that see only observations, actions and rewards, so they run on any learner in any Gymnasium space."""
