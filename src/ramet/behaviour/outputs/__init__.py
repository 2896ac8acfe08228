"""Comparing what a command prints and writes, in any language. `workload` and `inputs` are the entry points."""
