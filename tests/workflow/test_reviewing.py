import shutil

from dtgui import Recipe, export, import_sources
from dtgui.project.content import edits
from dtgui.workflow.curation.review import labels_in_doubt, odd_captions
from dtgui.workflow.search.text_explainer import TextExplainer
from dtgui.workflow.training.train import train
from tests.made_up import read_table
from tests.made_up_tower import ColourTower
from tests.project.looking import (
    active_space,
    category,
    collection,
    ids,
    rows,
)


def test_a_swapped_caption_heads_the_list_and_unknown_words_do_not(trained_project):
    project = trained_project
    swapped, foreign = ids(project, "balls_01", "balls_03")
    edits.set_text(project, swapped, "parallel stripes")
    edits.set_text(project, foreign, "zebra")
    found = odd_captions(TextExplainer(active_space(project)))
    assert (found[0].image, "balls" in found[0].gloss.words) == (swapped, True)
    assert foreign not in [one.image for one in found]


def test_a_wrong_caption_is_found_although_the_metric_has_learned_it(trained_project):
    project = trained_project
    swapped = next(row.id for row in rows(project, "training").values() if "balls" in row.path)
    edits.set_text(project, swapped, "parallel stripes")
    train(project)
    assert odd_captions(TextExplainer(active_space(project)))[0].image == swapped


def test_a_wrong_label_is_doubted_with_the_right_one_beside_it(trained_project):
    project = trained_project
    wrong, stripes = ids(project, "stripes_01"), category(project, "stripes")
    edits.remove_label(project, wrong, stripes)
    edits.add_label(project, wrong, category(project, "balls"))
    (doubt,) = labels_in_doubt(active_space(project), None)
    assert ([doubt.image], doubt.rival) == (wrong, stripes)
    assert stripes in next(r.categories for r in rows(project).values() if r.id == doubt.witness)


def test_a_text_tower_finds_a_caption_whose_words_the_others_never_use(
    colour_tower, imported_project, monkeypatch
):
    project = imported_project
    train(project, Recipe(features="siglip2"))
    wrong, right = ids(project, "balls_01", "boxes_01")  # both are red
    edits.set_text(project, wrong, "niebieski")
    edits.set_text(project, right, "czerwony")
    found = [one.image for one in odd_captions(TextExplainer(active_space(project)))]
    assert (found[0], right in found) == (wrong, False)
    monkeypatch.setattr(ColourTower, "encode", None)  # what it has read is kept
    assert odd_captions(TextExplainer(active_space(project)))[0].image == wrong


def test_the_export_says_what_was_found(trained_project, tmp_path):
    project, folder = trained_project, collection(trained_project)
    edits.set_text(project, *ids(project, "balls_01"), "parallel stripes")
    edits.remove_label(project, ids(project, "stripes_01"), category(project, "stripes"))
    edits.add_label(project, ids(project, "stripes_01"), category(project, "balls"))
    import_sources(project, shutil.copy(folder / "images" / "boxes_00.png", folder / "again.png"))
    export(project, folder / "review.csv", "review")
    found = {row["finding"]: row for row in reversed(read_table(folder / "review.csv"))}
    assert found["odd caption"]["image"] == "images/balls_01.png"
    doubt = found["doubtful label"]
    assert (doubt["labels"], doubt["proposed_label"]) == ("balls", "stripes")
    assert (found["copy"]["image"], found["copy"]["copy_of"]) == (
        "again.png",
        "images/boxes_00.png",
    )
    assert "review.csv" in [one.name for one in import_sources(project, folder).skipped]
