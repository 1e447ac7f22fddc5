"""The Excel functions, and the add-in that serves them through xlwings."""
