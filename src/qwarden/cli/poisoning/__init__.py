"""The reward-poisoning commands."""
