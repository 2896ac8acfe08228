"""The Python API, which `ramet/__init__.py` exports. docs/api.md describes it."""
