"""What runs inside measured processes.

It runs in the project's own interpreter, which may be as old as 3.8, and is lent to it. So it needs
only the standard library. What only a run needs is imported by the run.
"""
