"""Languages of which only the files and the programs are known."""
