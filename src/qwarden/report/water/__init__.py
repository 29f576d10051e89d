"""The reports of the water jobs."""

from qwarden.report.water.plan import write_plan

__all__ = ["write_plan"]
