"""Evidence that each side runs its own code, and that the change can have reached it."""
