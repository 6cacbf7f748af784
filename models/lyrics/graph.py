"""Writing an ONNX graph as calls."""

from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

_LARGE = 2**16  # bytes from which a constant waits on disk, which spares two copies of it in memory
_EXTENSIONS = dict.fromkeys(("MatMulIntegerToFloat", "GroupQueryAttention", "QuickGelu"), "com.microsoft")

Value = str  # the name of a tensor
Operand = Value | np.ndarray | np.generic | list[int]


class Graph:
    def __init__(self, path: Path) -> None:
        """Large constants get files beside `path`."""
        self._path = path
        self._names = map("t{}".format, count())
        self._nodes: list[Any] = []
        self._inputs: list[Any] = []
        self._constants: list[Any] = []

    def input(self, name: str, kind: type = np.float32) -> Value:
        self._inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None))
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
        self._path.with_name(name).write_bytes(array.data)
        return name

    def __call__(self, operation: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.several(1, operation, *inputs, **attributes)[0]

    def several(self, results: int, operation: str, *inputs: Operand, **attributes: Any) -> list[Value]:
        names = [value if isinstance(value, str) else self.constant(np.asarray(value)) for value in inputs]
        outputs = list(islice(self._names, results))
        self._nodes.append(helper.make_node(operation, names, outputs, domain=_EXTENSIONS.get(operation), **attributes))
        return outputs

    def save(self, outputs: list[Value]) -> None:
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self._nodes, "graph", self._inputs, results, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        self._path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
