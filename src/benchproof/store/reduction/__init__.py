"""Many processes reduced to one verifiable receipt."""
