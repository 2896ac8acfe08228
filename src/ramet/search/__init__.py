"""The search's decisions, as pure functions."""
