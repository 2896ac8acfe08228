"""Reading safetensors files with numpy alone."""

import json
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


class Weights:
    """The tensors of a model's folder, each read when it is asked for. Raises ValueError on a bad file."""

    def __init__(self, files: list[Path]) -> None:
        self._places: dict[str, tuple[Path, int, dict[str, Any]]] = {}
        for file in files:
            with file.open("rb") as stream:
                size = int.from_bytes(stream.read(8), "little")
                if not 0 < size < file.stat().st_size:
                    raise ValueError(f"{file.name} is not a safetensors file")
                header = json.loads(stream.read(size))
            self._places |= {name: (file, 8 + size, entry) for name, entry in header.items()}

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self._places:
            raise ValueError(f"the tensor {name} is missing")
        file, base, entry = self._places[name]
        if entry["dtype"] not in _STORED_AS:
            raise ValueError(f"the tensor {name} is of type {entry['dtype']}, not F32, F16 or BF16")
        count = math.prod(entry["shape"])
        values = np.fromfile(file, _STORED_AS[entry["dtype"]], count, offset=base + entry["data_offsets"][0])
        if values.size != count:
            raise ValueError(f"{file.name} is cut short")
        if entry["dtype"] == "BF16":
            # A bfloat16 is the top half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(entry["shape"])
