"""Writes small TFLite models with the schema's object API, for tflite_cases.py."""

import dataclasses

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema


@dataclasses.dataclass(eq=False)
class Tensor:
    """The role is "input", "constant", "state" or "result". Only the type of a result's data matters."""

    data: np.ndarray
    role: str = "input"
    scale: object = None
    zero: object = 0
    axis: int = 0
    type: str = None  # the schema's name, if the data's type does not say it
    stored: bytes = None  # in place of the data's bytes
    sparsity: object = None
    signature: list = None

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


@dataclasses.dataclass
class Operator:
    """The options are those of the schema's table `<options>Options`, or a custom operator's bytes."""

    name: str
    inputs: list
    outputs: list
    options: object = None
    fields: dict = dataclasses.field(default_factory=dict)
    intermediates: list = ()


@dataclasses.dataclass
class Graph:
    """Unless they are given, the inputs are those that the operators read, and the outputs those of the last one."""

    operators: list
    inputs: list = None
    outputs: list = None
    signature: str = None  # which names them "in0", "out0" and so on

    def __post_init__(self):
        read = dict.fromkeys(t for operator in self.operators for t in operator.inputs if t is not None)
        self.inputs = [t for t in read if t.role == "input"] if self.inputs is None else self.inputs
        self.outputs = self.operators[-1].outputs if self.outputs is None else self.outputs


def table(name, /, **fields):
    made = getattr(schema, name + "T")()
    for field, value in fields.items():
        assert hasattr(made, field), f"{name} has no field {field}"
        setattr(made, field, value)
    return made


def sparse(tensor, blocks=(), index_type="Int32"):
    """The tensor with its last axis compressed. `blocks` has the extent of a block along each axis."""
    data = tensor.data
    rank = data.ndim
    if blocks:
        cut = data.reshape([n for extent, block in zip(data.shape, blocks) for n in (extent // block, block)])
        data = cut.transpose([*range(0, 2 * rank, 2), *range(1, 2 * rank, 2)])
    rows = data.reshape(-1, data.shape[rank - 1], int(np.prod(blocks)))
    is_kept = rows.any(axis=2)
    kind = getattr(schema.SparseIndexVector, index_type + "Vector")
    levels = [table("DimensionMetadata", denseSize=extent) for extent in data.shape]
    levels[rank - 1] = table(
        "DimensionMetadata", format=1, arraySegmentsType=kind, arrayIndicesType=kind,
        arraySegments=table(index_type + "Vector", values=[0, *np.cumsum(is_kept.sum(axis=1)).tolist()]),
        arrayIndices=table(index_type + "Vector", values=np.nonzero(is_kept)[1].tolist()))
    sparsity = table("SparsityParameters", traversalOrder=list(range(data.ndim)), blockMap=list(range(len(blocks))),
                     dimMetadata=levels)
    return tensor.but(stored=rows[is_kept].tobytes(), sparsity=sparsity)


def nibbles(tensor):
    """An `int8` tensor from -8 to 7 as `int4`."""
    low = np.append(tensor.data.ravel(), np.int8(0)).view(np.uint8) & 15
    return tensor.but(type="INT4", stored=(low[0:-1:2] | low[1::2] << 4).tobytes())


def tensor_table(tensor, name, buffers):
    made = table("Tensor", name=name, shape=list(tensor.data.shape), shapeSignature=tensor.signature,
                 type=getattr(schema.TensorType, tensor.type or tensor.data.dtype.name.upper()),
                 isVariable=tensor.role == "state", sparsity=tensor.sparsity)
    if tensor.role == "constant":
        made.buffer = len(buffers)
        buffers.append(table("Buffer", data=np.frombuffer(tensor.stored or tensor.data.tobytes(), np.uint8)))
    if tensor.scale is not None:
        scales = np.atleast_1d(tensor.scale).astype(np.float32)
        made.quantization = table("QuantizationParameters", scale=scales, quantizedDimension=tensor.axis,
                                  zeroPoint=np.broadcast_to(tensor.zero, scales.shape).astype(np.int64))
    return made


def operator_table(operator, codes, numbers):
    is_custom = isinstance(operator.options, bytes)
    code = schema.BuiltinOperator.CUSTOM if is_custom else getattr(schema.BuiltinOperator, operator.name)
    made = table("Operator", opcodeIndex=len(codes), inputs=numbers(operator.inputs), outputs=numbers(operator.outputs),
                 intermediates=numbers(operator.intermediates))
    codes.append(table("OperatorCode", builtinCode=code, deprecatedBuiltinCode=min(code, 127),
                       customCode=operator.name if is_custom else None,
                       version=2 if operator.name == "BROADCAST_TO" else 1))
    if is_custom:
        made.customOptions = list(operator.options)
    elif operator.options:
        name = operator.options + "Options"
        union = "" if hasattr(schema.BuiltinOptions, name) else "2"
        setattr(made, f"builtinOptions{union}Type", getattr(getattr(schema, "BuiltinOptions" + union), name))
        setattr(made, f"builtinOptions{union}", table(name, **operator.fields))
    return made


def subgraph_table(graph, prefix, codes, buffers):
    tensors = {}

    def numbers(listed):
        return [-1 if t is None else tensors.setdefault(t, len(tensors)) for t in listed]

    made = table("SubGraph", inputs=numbers(graph.inputs), outputs=numbers(graph.outputs),
                 operators=[operator_table(operator, codes, numbers) for operator in graph.operators])
    made.tensors = [tensor_table(tensor, f"{prefix}{number}", buffers) for tensor, number in tensors.items()]
    return made


def serialize(graphs, trailing_buffers=False):
    """With `trailing_buffers` the constants follow the FlatBuffer, as those of a model beyond 2 GB do."""
    codes, buffers = [], [table("Buffer")]
    subgraphs = [subgraph_table(graph, "t" * (i + 1), codes, buffers) for i, graph in enumerate(graphs)]

    def aliases(prefix, numbers):
        return [table("TensorMap", name=f"{prefix}{i}", tensorIndex=number) for i, number in enumerate(numbers)]

    signatures = [table("SignatureDef", signatureKey=graph.signature, subgraphIndex=i,
                        inputs=aliases("in", subgraphs[i].inputs), outputs=aliases("out", subgraphs[i].outputs))
                  for i, graph in enumerate(graphs) if graph.signature]
    model = table("Model", version=3, operatorCodes=codes, subgraphs=subgraphs, buffers=buffers,
                  signatureDefs=signatures)

    def pack():
        builder = flatbuffers.Builder()
        builder.Finish(model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def padded(data):
        return data + bytes(-len(data) % 16)

    if not trailing_buffers:
        return pack()
    contents = [buffer.data.tobytes() for buffer in buffers[1:]]
    for buffer, content in zip(buffers[1:], contents):
        buffer.data, buffer.offset, buffer.size = None, 1, len(content)
    offset = len(padded(pack()))
    for buffer, content in zip(buffers[1:], contents):
        buffer.offset = offset
        offset += len(padded(content))
    return b"".join(map(padded, [pack(), *contents]))
