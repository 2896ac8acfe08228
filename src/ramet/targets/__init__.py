"""Finding and replacing functions in source files."""
