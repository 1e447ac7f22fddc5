"""Read the tables that people really have: CSV, TSV, .xlsx, .xls and .ods."""
