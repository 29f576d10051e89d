"""What can be proved about the long run, and the fixed tables that show where the proofs must stop."""
