"""A run while it is written, and when it is opened again: its plan, session, replay and checks."""
