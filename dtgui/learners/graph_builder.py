"""Writing an `TransformGraph` step by step."""

from typing import Any

import numpy as np

from dtgui.learners.transform_graph import TransformGraph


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
