"""Comparing the calls that tests and workload make into editable Python code.

`record.record` runs once, on the baseline. `compare.compare` and `repeats.repeated_call` then judge each candidate.
The part that runs in the user's interpreter is `workspace/runtime/startup/ramet_calls`.
"""
