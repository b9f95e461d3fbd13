"""A study and its report."""

from seem_report.study import compare

__all__ = ["compare"]
