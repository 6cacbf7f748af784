"""Running a graph in ONNX Runtime."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime


def open_session(graph: Path, threads: int, weights: Mapping[str, np.ndarray] = {}) -> Any:
    """`weights` are those that the graph names but does not hold."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it would keep a plan for every size of input
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # as in `bound_threads`
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
    if values:
        options.add_external_initializers(list(weights), values)
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
