"""Planning workbooks, LAMBDA names and batch reports."""
