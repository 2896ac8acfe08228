"""Guarding a run against changes that behave differently from the baseline."""
