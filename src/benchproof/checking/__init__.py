"""Comparing two sides. `pipeline.py` lists the steps, and each folder holds one of them."""
