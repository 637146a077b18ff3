"""A helper process that starts, times and ends every command."""
