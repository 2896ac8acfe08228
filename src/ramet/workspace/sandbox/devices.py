"""The device files that a sandbox lets programs use."""

from pathlib import Path

_ACCELERATORS = (
    *("nvidia", "dri", "kfd"),
    "dxg",  # every GPU under WSL2
    *("nvhost", "nvgpu", "nvmap"),  # Jetson
    *("accel", "vfio"),  # TPU
    "neuron",  # Trainium and Inferentia
)


def accelerators() -> list[Path]:
    """The entries of /dev through which programs reach a GPU or another accelerator."""
    return [device for device in Path("/dev").iterdir() if device.name.startswith(_ACCELERATORS)]
