"""From a query to hits: shortlist, verification and verdicts; similar, duplicates and clusters."""
