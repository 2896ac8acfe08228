"""How well each search strategy explores, with a blind scripted author. docs/results.md has the figures.

A program is a set of bits, and the author flips one of them, or one to three. It reads no brief, and repeats itself
far more than a model does. The landscapes are:

- smooth: 40 bits, each of which adds its own weight, from a score of 1 to 7.
- plateau: 12 bits. Each of six pairs adds 1 once both of its bits are on.
- trap: the same, but half a pair costs 0.1.
- nk: 16 bits. The score is ten times an NK landscape's fitness with K = 3, which has many local peaks.

Ramet has its default settings, one worker and one call a proposal, and a duplicate uses up its proposal. Its constants
were tuned on other seeds and sizes. Each bit is a file, except under "one line", where git can merge nothing. `greedy`
can fall behind the plain loop, because a search ends after 20 duplicates in a row. The one feature of `map-elites` is
the number of bits that are on. "Lead" is the first strategy less the row's best rival, with two standard errors.
"""
