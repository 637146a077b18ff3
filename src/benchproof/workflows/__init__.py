"""One file a verb: the public Python API."""
