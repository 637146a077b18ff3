"""Code that runs inside a measured process: the standard library only, and nothing of ours."""
