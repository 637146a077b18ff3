"""What plain runs of the tests have shown, and what follows from that. All of it is pure."""
