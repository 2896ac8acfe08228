"""Stands in for OpenEvolve's result class where OpenEvolve is not installed. It runs in the user's interpreter."""
