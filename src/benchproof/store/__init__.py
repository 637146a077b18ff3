"""Run folders and receipts."""
