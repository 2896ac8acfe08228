"""Ramet, OpenEvolve, GEPA and keep-if-better, with the same model and number of calls. See docs/quality.md."""
