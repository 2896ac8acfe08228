"""Landlock as older kernels have it. A newer kernel enforces only the rights that it is asked to handle."""

from ramet.workspace.sandbox.landlock import Landlock


class Ubuntu22(Landlock):
    abi = min(1, Landlock().abi)


class Ubuntu24(Landlock):
    abi = min(4, Landlock().abi)
