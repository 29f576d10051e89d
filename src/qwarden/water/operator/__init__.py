"""The operator's desk and its journal."""
