"""Batch reports: one plan for each row of a table."""

from chinchilla_xl.workbooks.batch.report import batch

__all__ = ["batch"]
