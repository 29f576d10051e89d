"""The reward-poisoning jobs. Each is one function that returns a frozen result."""
