"""What only `explain` needs."""
