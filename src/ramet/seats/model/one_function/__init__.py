"""Asking a small model for one function at a time, as the `embedded` seat does and a `small` model seat."""
