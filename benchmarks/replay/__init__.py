"""The changes between releases of real projects, replayed as proposals. docs/results.md has the figures.

It needs valgrind, and pip to fetch the sources. The projects were chosen by the two releases' CPU time on a workload
in `workloads/`, before either method ran.

- Proposals: the changed functions, class members and constants, in source order, cut into at most 24 equal groups.
  A group takes along the new names that it uses, and any other groups that it needs to pass `check`, so proposals can
  overlap. Changes to comments, docstrings and annotations alone are left out.
- `check`: about 2 s of the older release's tests, without those that the newer release fails. For packaging they reach
  versions and specifiers only through markers and utilities.
- Methods: each measures wall time, with the same proposals, `check` and evaluations. Ramet's evaluations include its
  preflight and proof. The loop gives each proposal an equal share, runs it in turns with the best version so far, and
  keeps it if its mean is lower. Only `guarded` compares behaviour, since a release also changes that on purpose.
- True gain: the fall in the workload's instructions, by valgrind with a fixed hash seed. Python's start and the
  compiling of the package are part of every run.
- Best known gain: the largest of all proposals together and each method's results. Another subset may gain more.

sqlparse's gain is too small to score: its two releases differ by 2.9% or by 1.2% in instructions, depending on the
folder that Python is installed in.
"""
