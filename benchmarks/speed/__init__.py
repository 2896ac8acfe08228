"""Ramet's speed beside helix, openevolve and gepa, on the same scripted work. docs/results.md has the figures.

    make bench ARGS="--repeats 1 --overlap"

All tools share one seat script and one evaluator script, and one proposal in four gains. A slow seat sleeps a
log-normal time (median 1 s, sigma 0.8), and its evaluator 0.3 s. The scripts count their calls. A run of Ramet counts
only if it evaluated every proposal and ended as `improved`, while a peer may drop 5% of the proposals.

Ramet has its sandbox on and every check at its default. helix and gepa cache evaluations, and make one proposal for
each worker in a generation, so they wait for its slowest seat. openevolve has no cascade, checkpoints or prompt logs,
and calls the script without HTTP. With an instant seat every tool has 4 workers, but on 5,000 files (50 MB) Ramet has
2, since each worker costs two checkouts.
"""
