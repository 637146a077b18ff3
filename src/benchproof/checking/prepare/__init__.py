"""Making two sides, each with its own code, dependencies and build."""
