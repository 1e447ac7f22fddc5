"""The layer that templates stand on: sheets, styles, charts, and formulas with stored values."""
