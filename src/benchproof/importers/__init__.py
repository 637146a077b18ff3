"""Reading other tools' results, one file a format, and writing ours for other tools."""
