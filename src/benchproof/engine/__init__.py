"""What the verbs share: selecting workloads, preparing the sides, the loops, resuming, locks."""
