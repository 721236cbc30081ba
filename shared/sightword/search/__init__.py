"""From a query to hits: shortlist, verification and verdicts; similar pictures and clusters."""
