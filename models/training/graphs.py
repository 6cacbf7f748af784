"""Exports the melody model's steps for ONNX Runtime. Run `make graphs` after changing what the model computes."""

from collections.abc import Callable
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from torch.export import Dim

from models.melody.model import MelodyModel
from models.melody.stepping import GRAPHS, STEPS
from models.melody.steps import GAP_ECHO_SIZE, PITCH_ECHO_SIZE, PITCH_FIELDS, PITCHES, STEP_FIELDS

_TUNES, _NOTES, _TICKS = 13, 17, 601  # the sizes that vary, which no other axis has


class _Step(nn.Module):
    def __init__(self, model: MelodyModel, step: Callable[..., list[Tensor]]) -> None:
        super().__init__()
        self.model, self.step = model, step

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        return self.step(self.model, *inputs)


def _examples(model: MelodyModel) -> list[list[Tensor]]:
    def each(*shape: int, whole: bool = False) -> Tensor:
        return torch.zeros(_TUNES, 1, *shape, dtype=torch.int64 if whole else torch.float32)

    def known() -> list[Tensor]:
        return [each(width), each(whole=True), each(whole=True)]

    def echo(size: int) -> list[Tensor]:
        return [each(_NOTES, size), each(_NOTES, 2, whole=True)]

    width = model.shape.width
    ticks, onset_keys = torch.zeros(1, _TICKS, width), torch.zeros(1, model.encoder.meter.in_features, _TICKS)
    past = [torch.zeros(_TUNES, empty.shape[1], _NOTES, empty.shape[3]) for empty in model.no_past()]
    choices = each(PITCHES, len(PITCH_FIELDS), whole=True), each(PITCHES, 6)
    return [
        [ticks, torch.zeros(1, 1, width), each(len(STEP_FIELDS), whole=True), each(whole=True), *past],
        [onset_keys, *known(), *echo(GAP_ECHO_SIZE), torch.ones(1)],
        [ticks, *known(), each(whole=True), *choices, *echo(PITCH_ECHO_SIZE)],
    ]


def _exported(step: _Step, inputs: list[Tensor]) -> Any:
    varying = [{a: Dim.DYNAMIC for a, size in enumerate(t.shape) if size in (_TUNES, _NOTES, _TICKS)} for t in inputs]
    program = torch.onnx.export(step.eval(), (inputs,), dynamic_shapes=(varying,), optimize=False, opset_version=20)
    assert program
    graph, weights = program.model.graph, step.state_dict()
    # As inputs, the weights are neither stored nor folded into other constants.
    for name in [name for name in graph.initializers if name in weights]:
        weight = graph.initializers.pop(name)
        weight.const_value = None
        if weight.uses():
            graph.inputs.append(weight)
    program.optimize()
    return program.model_proto


def main() -> None:
    model = MelodyModel.load()
    for step, inputs in zip(STEPS, _examples(model), strict=True):
        proto = _exported(_Step(model, step), inputs)
        graph = proto.graph
        # Only as constants are the weights packed for the processor.
        for given in graph.input[len(inputs) :]:
            shape = [axis.dim_value for axis in given.type.tensor_type.shape.dim]
            weight = graph.initializer.add(name=given.name, dims=shape, data_type=onnx.TensorProto.FLOAT)
            weight.data_location = onnx.TensorProto.EXTERNAL
            weight.external_data.add(key="location", value=MelodyModel.shipped.name)
        del graph.input[len(inputs) :]
        # The exporter notes the source file and line of everything.
        for part in (proto, graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
            part.ClearField("metadata_props")
        (GRAPHS / f"{step.__name__}.onnx").write_bytes(proto.SerializeToString())


if __name__ == "__main__":
    main()
