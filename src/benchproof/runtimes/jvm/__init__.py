"""Java, on the JVM."""
