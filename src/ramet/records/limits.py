"""The sizes beyond which Ramet refuses input."""

import sys

MEGABYTE = 1 << 20

RESULT_BYTES = 32 * MEGABYTE
"""A larger result file fails the measurement."""
LOG_BYTES = 16 * MEGABYTE
"""A longer log loses its middle. An evaluator's standard output and error get half each."""
OUTPUT_TAIL_BYTES = 1 * MEGABYTE
"""The end of a log that is always kept. A larger result on standard output fails the measurement."""
DIFF_BYTES = 16 * MEGABYTE
"""The size of the changed files. A change beyond this or the next three limits is `rejected-scope`."""
DIFF_FILES = 5000
PATH_BYTES = 768 if sys.platform == "darwin" else 3072
"""Three quarters of what the system allows. The rest is for the folder that a tree is checked out in."""
PATH_DEPTH = 200
CASES = 100_000
CONFIG_BYTES = 16 * MEGABYTE
FEEDBACK_CHARACTERS = 4000
"""For each case. The rest is cut."""
FREE_DISK_BYTES = 16 * MEGABYTE
"""With less than this or the next free, for the repository or the scratch folder, a run stops and can be resumed."""
FREE_INODES = 32
