"""The close: what the accounts hold for each month."""
