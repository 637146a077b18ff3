"""One side of a service: a program that starts the server, asks it, and takes turns."""
