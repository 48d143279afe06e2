"""The few ONNX messages that DINOv2's graph needs, as bytes. The numbers are onnx.proto's fields.

The onnx package would do this, but importing it holds the GIL for half a second (in ml_dtypes),
which would freeze the window at the start of training.
"""

import struct
from collections.abc import Iterable, Mapping

import numpy as np

FLOAT, UINT8, INT64 = 1, 2, 7
_OPSET, _IR_VERSION = 17, 8

Attribute = int | float | list[int]


def model(nodes: Iterable[bytes], constants: Iterable[bytes], source: bytes, end: bytes) -> bytes:
    graph = _message({1: list(nodes), 2: "dinov2", 5: list(constants), 11: source, 12: end})
    return _message({1: _IR_VERSION, 7: graph, 8: _message({1: "", 2: _OPSET})})


def node(kind: str, inputs: list[str], output: str, attributes: Mapping[str, Attribute]) -> bytes:
    settings = [_attribute(name, value) for name, value in attributes.items()]
    return _message({1: inputs, 2: output, 4: kind, 5: settings})


def constant(name: str, array: np.ndarray) -> bytes:
    kind, layout = (FLOAT, "<f4") if array.dtype.kind == "f" else (INT64, "<i8")
    data = np.asarray(array, layout, order="C").tobytes()
    return _message({1: list(array.shape), 2: kind, 8: name, 9: data})


def batch(name: str, kind: int, *shape: int) -> bytes:
    """An input or output: any number of items of this shape."""
    sides = [_message({2: "batch"}), *(_message({1: side}) for side in shape)]
    return _message({1: name, 2: _message({1: _message({1: kind, 2: _message({1: sides})})})})


def _attribute(name: str, value: Attribute) -> bytes:
    field, kind = {float: (2, 1), int: (3, 2), list: (8, 7)}[type(value)]
    return _message({1: name, field: value, 20: kind})


def _message(fields: Mapping[int, float | str | bytes | list]) -> bytes:
    parts = []
    for number, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            if isinstance(value, int):
                parts += [_varint(number << 3), _varint(value % 2**64)]
            elif isinstance(value, float):
                parts += [_varint(number << 3 | 5), struct.pack("<f", value)]
            else:
                data = value.encode() if isinstance(value, str) else value
                parts += [_varint(number << 3 | 2), _varint(len(data)), data]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)
