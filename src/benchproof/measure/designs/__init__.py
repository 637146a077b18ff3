"""One file for each way of running a round, and one that chooses."""
