"""What changes above the sizes at which dtgui samples or approximates, here lowered."""

import csv
import shutil

import numpy as np
import pytest

import dtgui
from dtgui.progress import silent
from dtgui.project.cache import approximate_index
from dtgui.project.cache.vector_store import VectorStore
from dtgui.project.content import samples as sampling
from dtgui.project.content.edits import remove_images, set_text
from dtgui.project.content.samples import Samples, list_samples
from dtgui.project.content.split import move_to_side
from dtgui.project.runs.registry import active_run
from dtgui.project.runs.run import Block, Run
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.importing import file_status
from dtgui.workflow.index import vector_index
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.vector_index import VectorIndex, nearest_images
from dtgui.workflow.search.query import Query
from dtgui.workflow.search.ranking import rank
from dtgui.workflow.training import train as training
from tests.project.looking import nearest

COUNT, WIDTH = 4000, 32


def points(count, seed=0):
    """Two blocks of unit length, each with clusters of its own."""
    rng = np.random.default_rng(seed)
    centres = np.random.default_rng(9).standard_normal((20, WIDTH // 2))
    rows = centres[rng.integers(20, size=(count, 2))]
    rows += 0.5 * rng.standard_normal(rows.shape)
    return (rows / np.linalg.norm(rows, axis=2, keepdims=True)).reshape(count, -1).astype("f4")


def index_of(store, keys, weights=(), earlier=None):
    blocks = tuple(Block(str(weight), WIDTH // 2, weight, None) for weight in weights)
    run = Run("run", "dt-cos", "classic", "key", everything=False, blocks=blocks)
    samples = Samples.of((row + 1, "", key, "", row, True) for row, key in enumerate(keys))
    index = VectorIndex(None, run, None, store, samples, earlier)
    index.first_stage = None
    return index


def recall(index, among=None):
    vectors, found = index.vectors(np.arange(len(index.ids))), []
    for row in range(0, COUNT, 200):
        distances = np.linalg.norm(vectors - vectors[row], axis=1)
        distances[row] = np.inf
        if among is not None:
            distances[~np.isin(index.ids, among)] = np.inf
        rows, values = nearest_images(index, vectors[row], 10, np.isfinite(distances), silent)
        best = values.argsort()[:10]
        assert np.allclose(values[best], distances[rows[best]])
        found.append(np.isin(rows[best], distances.argsort()[:10]).sum() / 10)
    return np.mean(found)


@pytest.fixture(scope="module")
def indexed_once(tmp_path_factory):
    store = VectorStore(tmp_path_factory.mktemp("store"), WIDTH)
    store.add([f"key{row}" for row in range(COUNT)], points(COUNT))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(approximate_index, "_CELL_ROWS", 40)
        approximate_index.ApproximateIndex(store).extend(None, store, silent)
    return store.folder


@pytest.fixture
def large(indexed_once, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_index, "EXACT_UP_TO", 100)
    store = VectorStore(shutil.copytree(indexed_once, tmp_path / "store"), WIDTH)
    return store, [f"key{row}" for row in range(COUNT)]


@pytest.mark.parametrize("weights", [(), (1, 4), (1, 0)])
def test_one_stored_index_finds_the_nearest_under_any_weights(large, weights, monkeypatch):
    monkeypatch.setattr(VectorStore, "products", None)  # which would read every row
    monkeypatch.setattr(approximate_index.ApproximateIndex, "_train", None)
    assert recall(index_of(*large, weights)) >= 0.97


def test_a_filter_gets_its_own_nearest_however_few_or_far_they_are(large):
    index = index_of(*large)
    far = points(COUNT)[:, 0].argsort()[:400] + 1
    for among in (index.ids[::3], index.ids[::100], far):
        assert recall(index, among.tolist()) >= 0.97


def test_only_near_images_get_a_rank_and_not_every_row_is_read(large, monkeypatch):
    monkeypatch.setattr(VectorStore, "products", None)
    ids = np.linalg.norm(points(COUNT) - points(COUNT)[0], axis=1).argsort() + 1
    ranking = rank(index_of(*large), Query(like=(1,), by_distance=True), 10)
    assert [ranking.rank_of(ids[at]) for at in (3, 15, 2000)] == [3, 15, None]


def test_a_query_by_one_of_the_projects_files_embeds_nothing(trained_project, monkeypatch):
    index = IndexCache(trained_project).of(active_run(trained_project))
    monkeypatch.setattr(type(index.metric), "embed", None)
    file = trained_project.locate(index.samples[0].path)
    assert nearest(index, [file], 5) == nearest(index, [index.samples[0].id], 5)


def test_added_images_and_identical_files_are_found_and_removed_ones_are_not(large):
    store, keys = large
    before = index_of(store, keys)
    best = nearest(before, (1,), 1)[0].id
    store.add(["new"], points(COUNT)[:1] + 1e-3)
    keys = [*keys, "new", "key0"]
    keys[best - 1] = "not in the store"
    hits = nearest(index_of(store, keys, earlier=before), (1,), 5)
    assert [one.id for one in hits[:2]] == [COUNT + 2, COUNT + 1]
    assert best not in [one.id for one in hits]


@pytest.mark.parametrize("damage", [lambda data: data[:999], lambda d: d[:9000] + b"??" + d[9002:]])
def test_a_damaged_index_is_built_again(large, damage):
    path = large[0].folder / approximate_index.FILE_NAME
    path.write_bytes(damaged := damage(path.read_bytes()))
    assert recall(index_of(*large)) >= 0.97
    assert path.read_bytes() != damaged


def test_every_image_gets_its_neighbours_in_the_order_asked(large):
    index, vectors = index_of(*large), points(COUNT)
    rows = np.random.default_rng(0).permutation(COUNT)[:600]
    lists = list(vector_index.all_neighbours(index, rows, 5, silent))
    assert [row for row, _, _ in lists] == rows.tolist()
    exact = [np.linalg.norm(vectors - vectors[row], axis=1).argsort()[1:6] for row in rows]
    assert np.mean([one[1] == true for one, true in zip(lists, exact, strict=True)]) >= 0.97


def test_a_tiny_project_exports_the_same_neighbours_either_way(
    trained_project, tmp_path, monkeypatch
):
    tables = []
    for most in (vector_index.EXACT_UP_TO, 10):
        monkeypatch.setattr(vector_index, "EXACT_UP_TO", most)
        dtgui.export(trained_project, tmp_path / "near.csv", "neighbours", k=3)
        with (tmp_path / "near.csv").open(encoding="utf-8-sig") as stream:
            tables.append([row[:3] for row in csv.reader(stream)])
    assert tables[0] == tables[1]


def test_samples_follow_edits_and_undo_without_being_listed_again(trained_project, monkeypatch):
    project, indexes = trained_project, IndexCache(trained_project)
    run = active_run(project)
    image = next(one.id for one in indexes.of(run).samples if not one.held_out)
    edits = (
        lambda: set_text(project, image, "Another caption"),
        lambda: move_to_side(project, [image], True),
        project.history.undo,
        project.history.undo,
    )
    for edit, stale in zip(edits, (True, True, True, False), strict=True):
        edit()
        with monkeypatch.context() as patch:
            patch.setattr(sampling, "list_samples", None)
            index = indexes.of(run)
        assert list(index.samples) == list(list_samples(project))
        assert index.held_out.tolist() == [one.held_out for one in index.samples]
        assert indexes.out_of_date(run) == stale
    for edit in (lambda: remove_images(project, [image]), project.history.undo):
        edit()
        assert list(indexes.of(run).samples) == list(list_samples(project))


def test_training_and_scoring_say_when_they_take_a_sample(trained_project, monkeypatch):
    for module in (sampling, training):
        monkeypatch.setattr(module, "MOST_IMAGES", 20)
    monkeypatch.setattr("dtgui.workflow.evaluation.evaluate.MOST_SCORED", 24)
    run, indexes = dtgui.train(trained_project), IndexCache(trained_project)
    index = indexes.of(run)
    pairs = index.samples[~index.held_out]
    assert f"It learned from 20 of the {len(pairs)} training images." in run.notes
    assert sorted(index.samples.hashes[index.seen]) == sorted(pairs.hashes)[:20]
    assert not indexes.out_of_date(run)
    evaluation = evaluate(indexes)
    assert (evaluation.labelled, evaluation.sampled_from) == (24, index.held_out.sum())


def test_a_large_search_checks_every_file_only_if_a_result_changed(trained_project, monkeypatch):
    monkeypatch.setattr(file_status, "ALWAYS_CHECKED", 10)
    project, steps = trained_project, []
    like = [project.locate(list_samples(project)[0].path)]
    first, second = dtgui.search(project, like=like, k=2, progress=steps.append)
    assert "Checking files" not in {step.stage for step in steps}
    project.locate(first["image"]).unlink()
    found = [one["image"] for one in dtgui.search(project, like=like, k=2)]
    assert first["image"] not in found
    assert second["image"] in found
