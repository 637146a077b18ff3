"""One folder a language, behind `runtime.Runtime`, and the table of them all."""
