"""C, C++ and their like."""
