"""Finding out which changed lines a command runs, in Python and JavaScript. `unrun` is the entry point."""
