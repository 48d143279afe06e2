"""Learning from several sources: a block of each vector for each source.

In one fit for all sources the easiest would win. Blocks are fitted apart, so their weights can
also change afterwards.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dtgui.learners.transform_graph import TransformGraph

UNWEIGHTED = "blocks"  # the value that holds the blocks side by side, each at unit length


def joined(graphs: Sequence[TransformGraph]) -> TransformGraph:
    """Their vectors side by side, each at unit length. The first keeps its values' names."""
    steps: list[dict[str, Any]] = []
    arrays: dict[str, np.ndarray] = {}
    whole = ""
    for number, graph in enumerate(graphs):
        own = [*graph.widths, *graph.arrays] if number else ["vector"]
        names = {name: f"block{number}_{name}" for name in own if name != "features"}
        steps += _renamed(graph.steps, names)
        arrays |= {names.get(name, name): array for name, array in graph.arrays.items()}
        block = f"block{number}"
        steps.append({"op": "unit", "inputs": [names["vector"]], "output": block})
        if whole:
            steps.append({"op": "concat", "inputs": [whole, block], "output": f"up_to_{block}"})
        whole = steps[-1]["output"]
    return TransformGraph(_renamed(steps, {whole: "vector"}), arrays)


def block_scales(widths: Sequence[int], weights: Sequence[float]) -> np.ndarray:
    """A factor for each column, so that squared distances mix by weight, at unit length in all."""
    return np.sqrt(np.divide(weights, sum(weights)), dtype=np.float32).repeat(widths)


def weighted(graph: TransformGraph, scales: np.ndarray) -> TransformGraph:
    step = {"op": "multiply", "inputs": [UNWEIGHTED, "block_scales"], "output": "vector"}
    steps = [*_renamed(graph.steps, {"vector": UNWEIGHTED}), step]
    return TransformGraph(steps, graph.arrays | {"block_scales": scales})


def _renamed(steps: Sequence[dict[str, Any]], names: dict[str, str]) -> list[dict[str, Any]]:
    return [
        {
            "op": step["op"],
            "inputs": [names.get(name, name) for name in step["inputs"]],
            "output": names.get(step["output"], step["output"]),
        }
        for step in steps
    ]
