"""Cheap filters that a change must pass before it is measured."""
