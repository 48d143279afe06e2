import json
import multiprocessing
import random
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from dtgui import DtguiError, Project, export, load_metric
from dtgui.project.content.images import image_rows
from tests.made_up import picture
from tests.project.looking import active_space, ids, image_file, nearest


@pytest.fixture(scope="module")
def exported(trained_once, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "metric.npz"
    with Project(trained_once, "read") as project:
        export(project, path)
    return path


@pytest.fixture(scope="module")
def images(trained_once):
    return sorted((trained_once.parent / "collection" / "images").iterdir())[::16]


def _rewritten(exported, path, manifest=None, **arrays):
    with np.load(exported) as stored:
        content = dict(stored)
    content["manifest"] = json.dumps(json.loads(str(content["manifest"])) | (manifest or {}))
    np.savez(path, **{name: one for name, one in (content | arrays).items() if one is not None})
    return path


def test_another_process_gets_the_projects_distances_after_it_is_deleted(trained_folder, tmp_path):
    with Project(trained_folder) as project:
        export(project, tmp_path / "metric.npz")
        hits = nearest(active_space(project), ids(project, "balls_01"), 63)
        found = image_rows(project, [hit.id for hit in hits[::9]])
        paths = [image_file(project, "balls_01"), *(project.locate(row.path) for row in found)]
    shutil.rmtree(trained_folder)
    script = (
        "import sys, dtgui; _, file, query, *others = sys.argv; metric = dtgui.load_metric(file);"
        "print([metric.distance(query, other) for other in others])"
    )
    printed = subprocess.check_output(
        [sys.executable, "-c", script, "metric.npz", *paths], cwd=tmp_path
    )
    assert json.loads(printed) == pytest.approx([hit.value for hit in hits[::9]], abs=1e-4)


def test_a_loaded_metric_works_in_a_spawned_worker(exported, images):
    metric = load_metric(exported)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert np.array_equal(pool.submit(metric.embed, images).result(), metric.embed(images))


def test_an_image_may_be_a_path_its_bytes_a_pillow_image_or_pixels(exported, images):
    metric, path = load_metric(str(exported)), images[0]
    with Image.open(path) as image:
        for form in (str(path), path.read_bytes(), image, np.asarray(image)):
            assert np.array_equal(metric.embed(form), metric.embed([path]))
    assert metric.embed([]).shape == (0, metric.dimensions)
    assert metric.distance(path, path) == 0
    with pytest.raises(DtguiError, match=r"Cannot use absent\.png"):
        metric.embed([path, "absent.png"])
    with pytest.raises(DtguiError, match="must be uint8"):
        metric.embed(np.zeros((3, 64, 64), np.float32))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"manifest": {"format_version": 3}}, "newer dtgui"),
        ({"manifest": {"format": "other"}}, "not a dtgui metric"),
        ({"manifest": {"features": {"name": "os:system", "settings": {}}}}, "Unknown image"),
        ({"manifest": {"features": {"name": "classic", "settings": {"version": 99}}}}, "Update"),
        ({"manifest": {"steps": [{"op": "eval", "inputs": ["1"], "output": "vector"}]}}, "eval"),
        ({"manifest": {"steps": None}}, "damaged"),
        ({"codebook_sift_words": None}, "missing or damaged"),
    ],
)
def test_a_newer_or_altered_file_gives_a_plain_message(exported, tmp_path, changes, cause):
    with pytest.raises(DtguiError, match=cause):
        load_metric(_rewritten(exported, tmp_path / "altered.npz", **changes))


def test_foreign_files_give_a_plain_message(tmp_path, images):
    np.savez(tmp_path / "vectors.npz", vectors=np.ones(3))
    np.save(tmp_path / "array.npy", np.ones(3))
    for path in (*tmp_path.iterdir(), images[0], tmp_path, tmp_path / "absent.npz"):
        with pytest.raises(DtguiError, match=r"not a dtgui metric|Cannot read"):
            load_metric(path)


def test_a_pickle_in_the_file_is_not_executed(exported, tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.touch, (tmp_path / "executed",)

    with pytest.raises(DtguiError):
        load_metric(_rewritten(exported, tmp_path / "trap.npz", extra=np.array([Trap()])))
    assert not (tmp_path / "executed").exists()


def test_a_file_that_is_cut_or_has_a_wrong_byte_never_gives_a_wrong_metric(exported, tmp_path):
    whole, path, rng = exported.read_bytes(), tmp_path / "damaged.npz", random.Random(0)
    intact = load_metric(exported)
    for length in (0, 3, *rng.sample(range(len(whole)), 10), len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(DtguiError, match="cut short"):
            load_metric(path)
    # The headers are at the two ends, and a fault in them reaches the most code.
    places = [*range(250), *range(len(whole) - 900, len(whole))]
    for place in (*rng.sample(places, 120), *rng.sample(range(len(whole)), 20)):
        path.write_bytes(whole[:place] + bytes([rng.randrange(256)]) + whole[place + 1 :])
        try:
            loaded = load_metric(path)
        except DtguiError:
            continue
        assert loaded.extractor.key() == intact.extractor.key()
        np.testing.assert_equal(loaded.embedding.arrays, intact.embedding.arrays)


def test_streaming_takes_the_same_images_as_embedding(exported):
    metric = load_metric(exported)
    pixels = np.asarray(picture("balls", 0)[0])
    vector, reason = metric.embed_each([pixels, pixels / 255])
    assert np.array_equal(vector, metric.embed(pixels)[0])
    assert "uint8" in str(reason)
    assert len(list(metric.embed_each("absent.png"))) == 1
