"""Worlds from Gymnasium, tables, logs, arrays and the paper."""
