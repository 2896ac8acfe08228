"""Wrong and honest optimisations of six real projects, to measure what Ramet stops.

The changes, their labels, the witnesses and the workloads are model-written, without sight of Ramet's checker.
Every change passes its project's own tests. A wrong one has a witness: a program whose output it alters.

Ramet has its default settings, with no reviewer, no `[behaviour]` table and no final audit. The scripted seat waits
150 s, so that a change is compared for as long as an agent's would be. A comparison ends after about a minute, so a
busy machine tries fewer inputs. For the figures in docs/results.md, mistune and tabulate had a core each. With all six
projects at once, two more of their studied changes got through.
"""
