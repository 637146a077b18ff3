"""Running the harnesses of compiled languages in step: Google Benchmark, Catch2 and criterion."""
