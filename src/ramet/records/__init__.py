"""Frozen values, events and the Protocols between the layers."""
