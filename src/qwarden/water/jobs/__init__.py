"""The water jobs. Each is one function that returns a frozen result."""
