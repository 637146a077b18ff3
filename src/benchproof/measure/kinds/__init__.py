"""One file for each kind of workload: how it starts, plays a round, stops, and is read."""
