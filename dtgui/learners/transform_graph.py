"""A learned metric as a short program: what a metric file stores, and all that applies it.

A step is `{"op": name, "inputs": [names], "output": name}`. An input names a stored array or an
earlier value. Values are float32 with one row for each image; the first is "features", and the
Euclidean distance between rows of "vector" is the metric.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from dtgui.batches import chunks
from dtgui.errors import DtguiError

SHORTEST = 1e-12  # `unit` divides by at least this, so a row of zeros stays zero.
_CHUNK_ROWS = 512
_TWO_INPUTS = {"matmul", "add", "multiply", "concat"}


def unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), SHORTEST)


def sigmoid(values: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-np.clip(values, -60, 60)))


def softmax(rows: np.ndarray) -> np.ndarray:
    # The floor keeps results clear of subnormal numbers, which slow a later product down.
    weights = np.exp(np.maximum(rows - rows.max(axis=1, keepdims=True), -60))
    return weights / weights.sum(axis=1, keepdims=True)


# The first input is always a value.
OPS: dict[str, Callable[..., np.ndarray]] = {
    "sqrt": lambda value: np.sqrt(np.maximum(value, 0)),
    "exp": np.exp,
    "log": np.log,
    "sigmoid": sigmoid,
    "softmax": softmax,
    "unit": unit,
    "matmul": np.matmul,  # by a stored matrix
    "add": np.add,  # a stored number, a stored row or another value
    "multiply": np.multiply,  # the same
    "concat": lambda left, right: np.hstack([left, right]),  # another value
}


class TransformGraph:
    """Checked steps and arrays. `widths` gives each value's number of columns."""

    def __init__(self, steps: Sequence[Mapping[str, Any]], arrays: Mapping[str, Any]) -> None:
        if not isinstance(steps, list | tuple) or not steps:
            raise _damaged("it has no steps")
        self.steps = [_checked_step(step) for step in steps]
        used = {name for step in self.steps for name in step["inputs"][1:]}
        self.arrays = {name: _checked_array(name, arrays[name]) for name in arrays if name in used}
        self.widths = {"features": self._feature_width()}
        for step in self.steps:
            if step["output"] in self.widths or step["output"] in self.arrays:
                raise _damaged(f"'{step['output']}' is defined twice")
            self.widths[step["output"]] = self._width(step["op"], *step["inputs"])
        if "vector" not in self.widths:
            raise _damaged("no step gives 'vector'")

    @property
    def dimensions(self) -> int:
        return self.widths["vector"]

    def has(self, name: str) -> bool:
        return name in self.widths

    def apply(
        self, values: Any, start: str = "features", stop: str = "vector", dtype: Any = np.float32
    ) -> np.ndarray:
        """The value `stop` of each row, given its value `start`."""
        steps = self.steps_between(start, stop)
        values = np.asarray(values)
        if values.ndim != 2 or values.shape[1] != self.widths[start]:
            raise DtguiError(
                f"This metric takes rows of {self.widths[start]} {start}, "
                f"but was given an array of shape {values.shape}."
            )
        result = np.empty((len(values), self.widths[stop]), dtype)
        for rows in chunks(len(values), _CHUNK_ROWS):
            known = {**self.arrays, start: values[rows].astype(dtype, copy=False)}
            with np.errstate(all="ignore"):
                for step in steps:
                    known[step["output"]] = OPS[step["op"]](*(known[n] for n in step["inputs"]))
            if not np.isfinite(known[stop]).all():
                raise DtguiError("This metric gives no finite result for these features.")
            result[rows] = known[stop]
        return result

    def steps_between(self, start: str, stop: str) -> list[dict[str, Any]]:
        """Only the steps that lead from `start` to `stop`, in order."""
        missing, steps = {stop} - {start}, []
        for step in reversed(self.steps):
            if step["output"] in missing:
                missing.remove(step["output"])
                missing |= set(step["inputs"]) - {start, *self.arrays}
                steps.append(step)
        if missing or not self.has(start):
            raise DtguiError(f"This metric cannot work out '{stop}' from '{start}'.")
        return steps[::-1]

    def _feature_width(self) -> int:
        """Steps keep their input's width until the first stored row or matrix, which fixes it."""
        for step in self.steps:
            array = self.arrays.get(step["inputs"][-1])
            if array is not None and array.ndim:
                return len(array)
        raise _damaged("no array fixes the number of features")

    def _width(self, op: str, first: str, second: str | None = None) -> int:
        if first not in self.widths:
            raise _damaged(f"'{first}' is used before it is defined")
        width = self.widths[first]
        if second is None:
            return width
        if second in self.widths:
            if op == "concat":
                return width + self.widths[second]
            if op != "matmul" and self.widths[second] == width:
                return width
        elif second in self.arrays:
            shape = self.arrays[second].shape
            if op == "matmul" and len(shape) == 2 and shape[0] == width:
                return shape[1]
            if op in ("add", "multiply") and shape in ((), (width,)):
                return width
        raise _damaged(f"'{second}' is missing or does not fit '{first}' in {op}")


def _damaged(reason: str) -> DtguiError:
    return DtguiError(f"The metric is damaged: {reason}.")


def _checked_step(step: Any) -> dict[str, Any]:
    if not isinstance(step, Mapping) or not isinstance(step.get("inputs"), list | tuple):
        raise _damaged("a step has no inputs")
    op, inputs, output = step.get("op"), list(step["inputs"]), step.get("output")
    if not all(isinstance(name, str) for name in (op, output, *inputs)):
        raise _damaged("a step lacks a name")
    if op not in OPS:
        raise DtguiError(f"The metric uses the step '{op}', which this version of dtgui lacks.")
    if len(inputs) != (2 if op in _TWO_INPUTS else 1):
        raise _damaged(f"{op} has {len(inputs)} inputs")
    return {"op": op, "inputs": inputs, "output": output}


def _checked_array(name: str, values: Any) -> np.ndarray:
    array = np.asarray(values)
    if array.dtype.kind not in "fiu" or not array.size or name == "features":
        raise _damaged(f"'{name}' is not an array of numbers")
    with np.errstate(over="ignore"):
        array = np.asarray(array, np.float32, order="C")
    if not np.isfinite(array).all():
        raise _damaged(f"'{name}' holds a number that is not finite")
    return array


# Writing an `TransformGraph` step by step.


class GraphBuilder:
    """Writes a transform as steps that lead from "features" to "vector". See docs/files.md."""

    def __init__(self) -> None:
        self._steps: list[dict[str, Any]] = []
        self._arrays: dict[str, np.ndarray] = {}

    def step(
        self, op: str, value: str, other: str | np.ndarray | float | None = None, name: str = ""
    ) -> str:
        """Append a step and return its output's name. An `other` that is no name gets stored."""
        name = name or f"{op}_{len(self._steps)}"
        inputs = [value]
        if isinstance(other, str):
            inputs.append(other)
        elif other is not None:
            inputs.append(f"{name}_{'matrix' if op == 'matmul' else 'operand'}")
            self._arrays[inputs[-1]] = np.asarray(other, np.float32)
        self._steps.append({"op": op, "inputs": inputs, "output": name})
        return name

    def gaussian(self, value: str, centres: np.ndarray, sharpness: float) -> str:
        """exp(sharpness · (cos − 1)) between a unit-length value and each centre."""
        scaled = self.step("matmul", value, sharpness * centres.T)
        return self.step("exp", self.step("add", scaled, -sharpness))

    def finished(self) -> TransformGraph:
        return TransformGraph(self._steps, self._arrays)


def identity(width: int) -> TransformGraph:
    """The features as they are."""
    builder = GraphBuilder()
    builder.step("multiply", "features", np.ones(width), name="vector")
    return builder.finished()
