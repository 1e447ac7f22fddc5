"""Reading a workbook that the command wrote again."""

from openpyxl import load_workbook

from support.office import without_machinery


def formulas_of(path):
    """With its formulas, but for those of Cases and Solver."""
    return load_workbook(without_machinery(path)[0])
