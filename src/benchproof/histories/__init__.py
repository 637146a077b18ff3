"""What only `history` and `bisect` need."""
