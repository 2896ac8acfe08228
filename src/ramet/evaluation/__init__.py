"""Running the user's commands on a candidate and reading what they measured."""
