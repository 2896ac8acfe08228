"""Ramet's speed beside helix, openevolve and gepa, on the same scripted work."""
