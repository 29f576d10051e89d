"""The paper's learned attacks as parts. Running one needs no JAX."""
