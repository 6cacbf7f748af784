"""Writing an ONNX graph as calls, and running it."""

from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

_LARGE = 2**16  # bytes from which a constant waits on disk, which spares two copies of it in memory
_EXTENSIONS = {"MatMulIntegerToFloat": "com.microsoft"}

Value = str  # the name of a tensor


class Graph:
    def __init__(self, folder: Path) -> None:
        """The folder is needed until the session has been made."""
        self._folder = folder
        self._names = map("t{}".format, count())
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        return name

    def constant(self, array: np.ndarray | np.generic) -> Value:
        name, array = next(self._names), np.asarray(array, order="C")
        if array.nbytes < _LARGE:
            self._constants.append(numpy_helper.from_array(array, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = TensorProto(name=name, data_type=kind, dims=array.shape, data_location=TensorProto.EXTERNAL)
        tensor.external_data.add(key="location", value=name)
        self._constants.append(tensor)
        array.tofile(self._folder / name)
        return name

    def __call__(
        self, operation: str, *inputs: Value | np.ndarray | np.generic | list[int], **attributes: Any
    ) -> Value:
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        output = next(self._names)
        self._nodes.append(
            helper.make_node(operation, names, [output], domain=_EXTENSIONS.get(operation), **attributes)
        )
        return output

    def session(self, outputs: list[Value], threads: int) -> Any:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "graph", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.enable_mem_pattern = False  # it would keep a plan for every size of input
        options.add_session_config_entry("session.force_spinning_stop", "1")
        path = self._folder / "graph.onnx"
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
