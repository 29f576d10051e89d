"""The learners that a job can attack. Each is a `protocol.Victim`."""
