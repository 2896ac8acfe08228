"""Comparing what a candidate does with what the baseline does."""
