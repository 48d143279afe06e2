import numpy as np
import pytest

from dtgui.errors import DtguiError
from dtgui.learners.transform_graph import TransformGraph

STEPS = [
    {"op": "matmul", "inputs": ["features", "turn"], "output": "topics"},
    {"op": "unit", "inputs": ["topics"], "output": "vector"},
]
ARRAYS = {"turn": np.array([[3.0, 0], [0, 4], [0, 0]])}


def test_a_program_runs_between_any_two_of_its_values():
    embedding = TransformGraph(STEPS, ARRAYS)
    assert embedding.apply(np.ones((1, 3)), stop="topics").tolist() == [[3, 4]]
    np.testing.assert_allclose(embedding.apply([[3, 4], [0, 0]], "topics"), [[0.6, 0.8], [0, 0]])
    with pytest.raises(DtguiError, match="cannot work out"):
        embedding.apply([[3, 4]], "vector", "topics")
    with pytest.raises(DtguiError, match="rows of 3 features"):
        embedding.apply(np.ones((1, 4)))


@pytest.mark.parametrize(
    ("steps", "arrays", "message"),
    [
        ([], ARRAYS, "no steps"),
        (STEPS[:1], ARRAYS, "no step gives 'vector'"),
        (STEPS[::-1], ARRAYS, "before it is defined"),
        ([STEPS[0], {**STEPS[1], "op": "eval"}], ARRAYS, "step 'eval'"),
        (STEPS, {"turn": np.full((3, 2), np.nan)}, "not finite"),
        (STEPS, {"turn": np.ones(3)}, "does not fit"),
    ],
)
def test_a_damaged_program_is_refused(steps, arrays, message):
    with pytest.raises(DtguiError, match=message):
        TransformGraph(steps, arrays)
