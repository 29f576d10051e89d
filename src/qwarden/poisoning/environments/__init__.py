"""Gymnasium interfaces: the attacker's own problem, a wrapper that poisons any learner, and worlds as environments."""
