"""A run from preflight to proof."""
