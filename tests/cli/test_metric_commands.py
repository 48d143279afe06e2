import numpy as np
import pytest

from dtgui import load_metric
from dtgui.learners.catalogue import METHODS


@pytest.fixture
def images(trained_folder):
    return trained_folder.parent / "collection" / "images"


def test_train_makes_its_method_active_and_use_goes_back(command, trained_folder, tmp_path):
    run = command("train", trained_folder, "--method", "CCA", "--set", "ridge=3")
    assert run.status == 0
    assert run.out.startswith("The active metric is CCA on Classic features · 32 pairs")
    assert "Warning: It learned from only 32 images" in run.err
    command("export", trained_folder, tmp_path / "m.npz")
    assert load_metric(tmp_path / "m.npz").manifest["settings"]["ridge"] == 3
    assert command("use", trained_folder, "dt-cos").out.startswith("The active metric is DT-Cos")
    for flags, method in (((), "dt-cos"), (("--method", "ed"), "ed")):
        assert command("export", trained_folder, tmp_path / "m.npz", *flags).status == 0
        assert load_metric(tmp_path / "m.npz").manifest["method"] == method


def test_evaluate_prints_the_same_figures_as_a_table_and_as_json(command, trained_folder):
    methods = command("evaluate", trained_folder, "--json").json()["methods"]
    run = command("evaluate", trained_folder)
    line = next(line for line in run.out.splitlines() if line.startswith("Mean NN error"))
    assert [one["method"] for one in methods] == ["ed", "dt-cos"]
    assert all(f"{one['nn_error']:.3f} ± {one['nn_error_sd']:.3f}" in line for one in methods)
    assert f"{methods[1]['pictures_alone']['map']:.3f} from the pictures alone" in run.out
    assert "Note:" in run.err
    assert "…" not in run.out


def test_compare_and_curve_print_their_tables(command, trained_folder):
    header = command("compare", trained_folder).out.splitlines()[1]
    assert all(method.title in header for method in METHODS.values())
    lines = command("curve", trained_folder).out.splitlines()
    assert (lines[1].split(), lines[-1].split()[0]) == (
        ["Landmarks", "ED", "DT-Cos", "DT-Lin"],
        "32",
    )


def test_search_lists_the_best_first(command, trained_folder, images):
    query = images / "stripes_01.png"
    found = command("search", trained_folder, "--image", query, "-k", 3, "--json").json()
    assert [one["image"].count("stripes_") for one in found] == [1, 1, 1]
    assert str(query) not in [one["image"] for one in found]
    assert found == sorted(found, key=lambda one: one["distance"])
    run = command("search", trained_folder, "--text", "stripes zebra", "-k", 2)
    assert [line.count("stripes_") for line in run.out.splitlines()] == [1, 1]
    assert "does not know “zebra”" in run.err


def test_embed_writes_each_usable_image_once(command, trained_folder, images, tmp_path):
    metric, out = tmp_path / "m.npz", tmp_path / "out.npz"
    command("export", trained_folder, metric)
    for path in sorted(images.iterdir())[3:]:
        path.unlink()
    (images / "bad.png").touch()
    (images / "._balls_00.png").touch()
    run = command("embed", metric, images, images / "balls_00.png", "-o", out)
    assert (run.status, run.out[:15], run.err.count("Skipped")) == (0, "Wrote 3 vectors", 1)
    with np.load(out) as stored:
        assert stored["paths"].tolist() == [str(images / f"balls_0{n}.png") for n in range(3)]
        assert np.array_equal(stored["vectors"], load_metric(metric).embed(stored["paths"]))
    earlier = out.read_bytes()
    assert "No usable image" in command("embed", metric, images / "bad.png", "-o", out).error
    assert "one of the inputs" in command("embed", metric, images, "-o", metric).error
    assert "not a dtgui metric" in command("embed", out, images, "-o", metric).error
    assert out.read_bytes() == earlier


def test_each_mistake_is_one_message_that_names_its_cause(command, trained_folder, tmp_path):
    for (name, *arguments), cause in (
        (("train", "--method", "best"), "invalid choice"),
        (("train", "--set", "eta"), "NAME=VALUE"),
        (("train", "--set", "eta=much"), "much"),
        (("train", "--set", "size=1"), "no setting “size”"),
        (("train", "--seed", "-1"), "seed"),
        (("search",), "--image --text"),
        (("search", "--text", "balls", "-k", "0"), "1 or more"),
        (("search", "--image", tmp_path / "absent.png"), "absent.png"),
        (("search", "--text", "zebra"), "does not know"),
        (("search", "--text", "balls", "--method", "ed"), "cannot search by words"),
        (("export", tmp_path / "m.npz", "--method", "htl"), "has not been trained"),
        (("export", tmp_path / "m.txt"), "must end in .npz"),
    ):
        assert cause in command(name, trained_folder, *arguments).error


def test_results_need_a_project_and_a_metric(command, imported_folder, tmp_path):
    assert "no dtgui project" in command("evaluate", tmp_path).error
    for name, *arguments in (("evaluate",), ("export", "m.npz")):
        assert "Train one first" in command(name, imported_folder, *arguments).error
    assert "no file" in command("search", imported_folder, "--image", "a.png").error
