"""The `tiny.profiling` formats, which other producers write too."""
