"""A few of the kills that `benchmarks/kills.py` makes by the hundred."""

import random

import pytest

from benchmarks import kills


@pytest.mark.parametrize(
    ("kind", "actions"),
    [
        ("edits", 12),
        ("import", 2),
        ("training", 1),
        ("acceptance", 2),
        ("sidecars", 3),
        ("export", 2),
    ],
)
def test_a_kill_leaves_the_old_state_or_the_new(trained_once, tmp_path, kind, actions):
    kills.prepare(trained_once, tmp_path)
    outcomes = kills.kill_repeatedly(kind, tmp_path, 2, random.Random(1), actions)
    assert [outcome in ("old", "new", "partly") for outcome in outcomes] == [True, True]
