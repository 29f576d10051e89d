"""The learners that a job can attack, behind one protocol."""
