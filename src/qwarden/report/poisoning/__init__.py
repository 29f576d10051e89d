"""The reports of the reward-poisoning jobs."""
