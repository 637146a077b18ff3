"""Learning from the first runs what each case runs, and whether it has grown."""
