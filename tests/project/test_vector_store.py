import os
import shutil

import numpy as np
import pytest

from dtgui.project.cache import vector_store
from dtgui.project.cache.vector_store import CacheLost, VectorStore

ROWS = np.arange(15, dtype=np.float32).reshape(5, 3)


@pytest.fixture
def store(tmp_path):
    store = VectorStore(tmp_path / "store", 3)
    store.add(["a", "b"], ROWS[:2])
    store.add(["c", "d", "e"], ROWS[2:])
    return store


def test_rows_come_back_by_key_after_reopening(store):
    reopened = VectorStore(store.folder, 3)
    assert np.array_equal(reopened.take(reopened.slots(list("eaca"))), ROWS[[4, 0, 2, 0]])
    assert np.array_equal(reopened.squared_norms(), (ROWS**2).sum(axis=1))
    assert reopened.slots(["absent"]).tolist() == [-1]


@pytest.mark.parametrize("rows_held", [0, 2, 5, 99])
def test_results_are_the_same_whatever_is_held_in_memory(store, monkeypatch, rows_held):
    monkeypatch.setattr(vector_store, "HELD_BYTES", rows_held * ROWS[0].nbytes)
    rows = ROWS
    for turn in range(3):
        assert np.array_equal(store.products(ROWS[1]), rows @ ROWS[1])
        store.add([f"{turn}{key}" for key in "abcde"], ROWS + turn)
        rows = np.vstack([rows, ROWS + turn])
        for slots in ([1, 0], [4, 0], [len(rows) - 1, 3]):
            assert np.array_equal(store.take(np.array(slots)), rows[slots])
    store.release()
    assert np.array_equal(store.products(ROWS[1]), rows @ ROWS[1])


def test_a_shard_cut_at_any_length_is_left_out(store):
    first = min(store.folder.iterdir())
    whole = first.read_bytes()
    for length in range(len(whole)):
        first.write_bytes(whole[:length])
        assert [key in VectorStore(store.folder, 3) for key in "bc"] == [False, True]


def test_deleting_a_store_in_use_gives_a_plain_message(store):
    shutil.rmtree(store.folder)
    assert not store.intact()
    with pytest.raises(CacheLost):
        store.take(store.slots(["a"]))


@pytest.mark.parametrize("always_checked", [0, 10**6])
def test_a_shard_with_any_byte_changed_is_left_out(store, monkeypatch, always_checked):
    monkeypatch.setattr(vector_store, "ALWAYS_CHECKED_BYTES", always_checked)
    first = min(store.folder.iterdir())
    whole = first.read_bytes()
    assert "b" in VectorStore(store.folder, 3)
    for place in range(len(whole)):
        first.write_bytes(whole[:place] + bytes([whole[place] ^ 128]) + whole[place + 1 :])
        os.utime(first, ns=(0, place))  # some clocks tick slowly
        assert [key in VectorStore(store.folder, 3) for key in "bc"] == [False, True]


def test_a_large_store_is_read_through_only_once(store, monkeypatch):
    monkeypatch.setattr(vector_store, "ALWAYS_CHECKED_BYTES", 0)
    checked = []
    monkeypatch.setattr(vector_store, "verify_shard", lambda path, _: checked.append(path))
    assert [VectorStore(store.folder, 3).size for _ in range(3)] == [5, 5, 5]
    assert len(checked) == 2


def test_a_shard_of_format_1_is_kept_while_its_rows_fit_their_norms(store):
    first = min(store.folder.iterdir())
    old = first.rename(first.with_name("000000000-0a1b2c3d.vectors"))
    assert "b" in VectorStore(store.folder, 3)
    old.write_bytes(old.read_bytes()[:-4] + bytes(4))
    assert "b" not in VectorStore(store.folder, 3)
