"""Reward poisoning: how far someone who changes a learner's rewards can steer it."""
