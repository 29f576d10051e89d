"""Finite worlds: the sparse model, its loaders, an attacker's target and the solver."""
