"""Improve a git repository against a measurement, and prove the gain.

The public surface is the `ramet` command. Every module below this one is internal.
"""

__version__ = "0.1.0"
