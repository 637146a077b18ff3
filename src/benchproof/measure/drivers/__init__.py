"""Commands of other tools that are run by a program of ours, which can take turns."""
