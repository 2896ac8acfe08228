"""Wrong and honest optimisations of six real projects, to measure what Ramet stops.

The changes, their labels, the witnesses and the workloads are model-written, without sight of Ramet's checker.
Every change passes its project's own tests. A wrong one has a witness: a program whose output it alters.
"""
