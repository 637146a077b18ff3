"""Questioning a verdict: against the harness itself, and in fresh layouts."""
