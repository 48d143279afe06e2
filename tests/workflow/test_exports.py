import zipfile

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from dtgui import DtguiError, DtguiWarning, Project, Recipe, evaluate, export, import_sources, train
from dtgui.__main__ import main
from dtgui.model.metric_file import load_metric
from dtgui.project.content import edits
from dtgui.project.content.images import lone_texts
from dtgui.project.content.split import move_to_side
from dtgui.workflow.export.catalogue import EXPORTS
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.export.protection import require_replaceable
from tests.made_up import read_table
from tests.project.looking import active_vectors, category, collection, draw, ids, rows

AWKWARD = (
    "=1+1",
    "'=quoted",
    "<b>x</b>",
    'a "b"; c, d',
    "two\n\nlines",
    "猫 é",
    "-5",
    "007",
    "N/A",
)


def _content(project):
    images = [record for record in project_records(project) if record.image]
    return images, [text for text, _ in lone_texts(project)]


@pytest.mark.parametrize("name", ["pairs.csv", "pairs.jsonl", "pairs.xlsx"])
def test_labels_and_text_import_again_without_loss(imported_project, tmp_path, name):
    project, folder = imported_project, collection(imported_project)
    for row, words in zip(rows(project).values(), (*AWKWARD, ""), strict=False):
        edits.set_text(project, row.id, words)
        edits.add_label_by_name(project, [row.id], words or "a;b")
    edits.accept_suggestions(project, ids(project, "boxes_00"), category(project, "balls"))
    edits.remove_label(project, ids(project, "boxes_01"), category(project, "boxes"))
    edits.remove_images(project, ids(project, "boxes_02"))
    (folder / "alone.txt").write_text("A text with no image.")
    import_sources(project, folder / "alone.txt")
    for page in (0, 1):  # with one title, and on two sides
        names = [draw(folder / f"é {page}#{n}.png", 2 * page + n).stem for n in (0, 1)]
        images = "".join(f'<img src="é {page}%23{n}.png">' for n in (0, 1))
        story = f"<p>Story {page} tells at some length of a walk along the river, and back.</p>"
        (folder / f"{page}.html").write_text(f"<title>Site</title>{story}{images}", "utf-8-sig")
        import_sources(project, folder / f"{page}.html")
        move_to_side(project, ids(project, *names), held_out=bool(page))
    export(project, tmp_path / name, "pairs")
    with Project(tmp_path / "second", "create") as second:
        assert not import_sources(second, tmp_path / name).skipped
        assert _content(second) == _content(project)
    assert sum(record.shares_page_text for record in _content(project)[0]) == 4


def test_vectors_and_neighbour_lists_are_the_projects(trained_project, tmp_path):
    project, vectors = trained_project, active_vectors(trained_project)
    paths = [str(project.locate(row.path)) for row in rows(project).values()]
    for name, what in (("v.npz", "vectors"), ("v.csv", "vectors"), ("n.csv", "neighbours")):
        export(project, tmp_path / name, what)
    with np.load(tmp_path / "v.npz") as stored:
        assert stored["paths"].tolist() == paths
        assert np.array_equal(stored["vectors"], vectors)
    table = [list(row.values()) for row in read_table(tmp_path / "v.csv")]
    assert np.array_equal(np.array([row[1:] for row in table], np.float32), vectors)
    listed, distances = read_table(tmp_path / "n.csv"), cdist(vectors, vectors)
    names = [row[0] for row in table]
    found = [distances[names.index(row["image"]), names.index(row["neighbour"])] for row in listed]
    assert found == pytest.approx(np.sort(distances)[:, 1:11].ravel(), abs=1e-4)
    assert found == pytest.approx([float(row["distance"]) for row in listed], abs=1e-5)


def test_the_error_table_holds_the_figures_and_no_formula(trained_project, tmp_path):
    edits.add_label_by_name(trained_project, ids(trained_project, "balls_01"), "=1+1")
    export(trained_project, tmp_path / "errors.csv", "errors")
    few, balls = read_table(tmp_path / "errors.csv")[:2]
    assert (few["category"], few["nn_error"]) == ("'=1+1", "too few")
    expected = evaluate(trained_project)["methods"][0]["categories"][1]["nn_error"]
    assert float(balls["nn_error"]) == pytest.approx(expected, abs=1e-4)


def test_a_metric_file_carries_only_figures_that_it_earned(trained_project, tmp_path):
    project, path = trained_project, tmp_path / "metric.npz"
    ed, learned = evaluate(project)["methods"]
    export(project, path)
    figures = load_metric(path).manifest["figures"]
    assert (figures["map"], figures["ed"]["map"]) == (learned["map"], ed["map"])
    train(project, Recipe(everything=True))
    edits.set_text(project, *ids(project, "balls_01"), "changed")
    with pytest.warns(DtguiWarning, match="out of date"):
        export(project, path)
    manifest = load_metric(path).manifest
    assert (manifest["figures"], manifest["training"]["pairs"]) == (None, 64)
    for private in ("balls", project.folder.parent.name):
        assert not any(private.encode(code) in path.read_bytes() for code in ("ascii", "utf-32-le"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("m.txt", "must end in"), ("absent/m.npz", "no folder"), ("metrics/m.npz", "project's own")],
)
def test_a_bad_target_is_refused(trained_project, name, cause):
    with pytest.raises(DtguiError, match=cause):
        export(trained_project, trained_project.folder / name)


@pytest.fixture
def own_vectors(imported_project, tmp_path):
    """The file of vectors that the project was trained on."""
    paths = [str(imported_project.locate(row.path)) for row in rows(imported_project).values()]
    (tmp_path / "private").mkdir()
    file = tmp_path / "private" / "vectors.npz"
    np.savez(file, paths=paths, vectors=np.random.default_rng(0).random((len(paths), 8)))
    train(imported_project, Recipe(file))
    return file


def test_an_export_replaces_no_file_that_the_project_reads(imported_project, own_vectors):
    project, folder = imported_project, collection(imported_project)
    (folder / "away.csv").write_text("image,text\ngone.png,Its image is away\n")
    export(project, folder / "labels.csv")
    import_sources(project, folder)
    (folder / "link.npz").hardlink_to(own_vectors)
    for file in (
        own_vectors,
        folder / "link.npz",
        *set(folder.glob("*.csv")) - {folder / "labels.csv"},
    ):
        before = file.read_bytes()
        with pytest.raises(DtguiError, match="never writes to your own files"):
            export(project, file, "vectors")
        assert file.read_bytes() == before
    export(project, folder / "labels.csv")
    with pytest.raises(DtguiError, match="never writes"):  # as when a chart is saved
        require_replaceable(project, folder / "images" / "balls_00.png")


def test_exports_name_a_picture_alike_and_hold_no_local_path(
    imported_project, own_vectors, tmp_path
):
    names = {}
    for what, kind in EXPORTS.items():
        export(imported_project, path := tmp_path / f"{what}{kind.suffixes[0]}", what)
        if path.suffix == ".csv" and "image" in (table := read_table(path))[0]:
            names[what] = {row["image"] for row in table}
        content = path.read_bytes()
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                content = b"".join(map(archive.read, archive.namelist())).replace(b"\0", b"")
        # These two lead a program on this machine to the files.
        assert (tmp_path.parent.name.encode() in content) == (what in ("labels", "vectors")), what
    with np.load(tmp_path / "vectors.npz") as stored:
        assert set(stored["images"]) == names["labels"] == names["pairs"] == names["neighbours"]
    with pytest.raises(DtguiError, match=r"vectors\.npz"):
        load_metric(tmp_path / "metric.npz").extractor.prepare()
    moved = (tmp_path / "metric.npz").rename(own_vectors.with_name("metric.npz"))
    load_metric(moved).extractor.prepare()


def test_a_bare_train_keeps_the_features_in_use(imported_project, own_vectors, capsys):
    assert train(imported_project, Recipe(method="cca")).features == str(own_vectors)
    imported_project.close()
    main(["train", str(imported_project.folder)])
    assert "on vectors.npz features" in capsys.readouterr().out


def test_a_name_that_starts_with_a_tilde_is_a_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Project("~draft", "create") as project:
        import_sources(project, draw(tmp_path / "~a.png", 0).name)
        export(project, "~labels.csv", images="~a.png")
    assert read_table(tmp_path / "~labels.csv")[0]["image"] == "~a.png"
