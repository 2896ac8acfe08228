"""The append-only record of a run, and the state folded from it."""
