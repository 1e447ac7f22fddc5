"""Read bills and ledgers into the journal: cloud exports by their specifications, and any other once declared."""
