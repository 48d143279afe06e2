"""Filling in a project's labels and keywords, from Python and by the command."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import dtgui
from dtgui.__main__ import main
from dtgui.project.content import edits, predictions
from dtgui.project.content.categories import add_category, delete_category, list_categories
from dtgui.project.content.images import known_labels
from dtgui.project.content.label_groups import add_group, choose_group, set_multiple
from dtgui.project.content.scope import EVERYTHING, Scope
from dtgui.project.runs.registry import active_run
from dtgui.workflow.curation.predicting import groups, keywords, proposals
from dtgui.workflow.curation.predicting.clusters import find_clusters
from dtgui.workflow.curation.predicting.groups import Predictor, spelled_out
from dtgui.workflow.curation.suggestions import suggest
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.search.scorer import Scorer
from tests.made_up import CATEGORIES
from tests.project.looking import category, ids, labels, rows, tables

COLOURS = ("red", "green", "blue", "yellow")


def held_out(project):
    return [row.id for row in rows(project).values() if row.held_out]


@pytest.fixture
def project(trained_project):
    """Its held-out images have neither text nor labels."""
    with trained_project.editing(None) as edit:
        for image in (bare := held_out(trained_project)):
            edits.write_text(edit, image, "")
        for name in CATEGORIES:
            edits.take_label(edit, bare, category(trained_project, name))
    return trained_project


def share_right(found):
    return np.mean([Path(row["image"]).name.startswith(row["label"]) for row in found])


def colour_of(row):
    return COLOURS[int(Path(row["image"]).stem[-2:]) // 2 % 4]


def test_each_unlabelled_image_gets_one_row_and_nothing_changes(project):
    before, found = tables(project), dtgui.predict(project)
    assert [list(row) for row in found] == [["image", "group", "label", "confidence"]] * 32
    assert share_right(found) > 0.9 and tables(project) == before
    three = dtgui.predict(project, "Labels", k=3)
    assert three[::3] == found
    assert (np.reshape([row["confidence"] for row in three], (32, 3)).sum(axis=1) <= 1.001).all()


def test_names_alone_fill_a_new_group_which_is_made_only_on_accepting(project):
    found = dtgui.predict(project, "shape", categories=CATEGORIES)
    assert len(found) == 64 and share_right(found) > 0.9
    with pytest.raises(dtgui.DtguiError, match="no label group"):
        choose_group(project, "shape")
    with pytest.warns(dtgui.DtguiWarning, match="Nothing is known of “owls”"):
        stored = dtgui.predict(project, "shape", categories=[*CATEGORIES, "owls"], k=2, accept=0)
    counts = {
        one.name: one.count for one in list_categories(project, choose_group(project, "shape").id)
    }
    assert (len(stored), sum(counts.values()), counts["owls"]) == (64, 64, 0)


def test_a_text_tower_knows_names_that_no_text_uses_even_under_ed(colour_tower, imported_project):
    dtgui.train(imported_project, dtgui.Recipe(method="ed", features="siglip2"))
    polish = dict(zip(COLOURS, ("czerwony", "zielony", "niebieski", "żółty"), strict=True))
    found = dtgui.predict(imported_project, "kolor", categories=list(polish.values()))
    assert [row["label"] for row in found] == [polish[colour_of(row)] for row in found]


def test_ed_needs_examples_and_says_so(project):
    ed = next(run.name for run in dtgui.list_runs(project) if not run.learned)
    assert share_right(dtgui.predict(project, run=ed)) > 0.6
    with pytest.raises(dtgui.DtguiError, match="Label an image of each category first"):
        dtgui.predict(project, "shape", categories=CATEGORIES, run=ed)


def test_accepted_predictions_are_one_step_and_no_examples_until_confirmed(project):
    before, known, found = tables(project), known_labels(project), dtgui.predict(project)
    least = float(np.median([row["confidence"] for row in found]))
    stored = dtgui.predict(project, accept=least)
    assert stored == [row for row in found if row["confidence"] >= least]
    assert known_labels(project) == known
    row = rows(project)[Path(stored[0]["image"]).stem]
    assert row.predicted and row.confidences == (stored[0]["confidence"],)
    assert dtgui.predict(project) == [row for row in found if row["confidence"] < least]
    assert predictions.confirm_predictions(project, scope=Scope.of([row.id])) == 1
    assert predictions.withdraw_predictions(project) == len(stored) - 1
    assert len(known_labels(project)) == len(known) + 1
    for _ in range(3):
        project.history.undo()
    assert tables(project) == before


def test_a_label_given_meanwhile_is_not_joined_by_a_prediction(project):
    (image,) = ids(project, "balls_01")
    edits.add_label(project, [image], category(project, "boxes"))
    late = [predictions.Prediction(image, "balls", 0.9)]
    assert predictions.accept_predictions(project, (predictions.Target("labels"), late)) == 0
    assert labels(project)["balls_01"] == {"boxes"}


def test_a_no_rules_a_category_out_and_none_of_these_ends_the_matter(project):
    first, second = ids(project, "balls_01", "balls_03")
    predictions.answer_no(project, first, [category(project, "balls")])
    predictions.answer_no(project, second, [category(project, name) for name in CATEGORIES])
    found = [(Path(row["image"]).stem, row["label"]) for row in dtgui.predict(project, k=4)]
    assert {label for name, label in found if name == "balls_01"} == set(CATEGORIES[1:])
    assert "balls_03" not in dict(found)


def test_examples_with_several_labels_give_several(project):
    for name, row in rows(project).items():
        if not row.held_out:
            edits.add_label_by_name(project, [row.id], colour_of({"image": name}))

    def right(row):
        return row["label"] in (colour_of(row), Path(row["image"]).stem[:-3])

    sample = dtgui.predict(project, sample=24)
    dtgui.check_labels(project, [row | {"right": right(row)} for row in sample])
    sure = [row for row in dtgui.predict(project) if row["confidence"] >= 0.5]
    share = np.mean(list(map(right, sure)))
    assert len(sure) > 32 and share > 0.8
    assert np.mean([row["confidence"] for row in sure]) == pytest.approx(share, abs=0.1)


def answered(sample):
    return [row | {"right": Path(row["image"]).name.startswith(row["label"])} for row in sample]


def model_of(project, group="labels"):
    return Predictor(IndexCache(project)).model(active_run(project), choose_group(project, group))


def test_only_checks_vouch_and_they_are_one_step(project):
    before = tables(project)
    assert model_of(project).predict().accuracy is None  # for all its 32 examples
    sample = dtgui.predict(project, "shape", categories=CATEGORIES, sample=24, seed=1)
    assert sample == dtgui.predict(project, "shape", categories=CATEGORIES, sample=24, seed=1)
    assert sample != dtgui.predict(project, "shape", categories=CATEGORIES, sample=24, seed=2)
    assert [row["label"] for row in sample] == sorted(row["label"] for row in sample)
    answers = answered(sample)
    answers[0]["right"] = False
    right = sum(row["right"] for row in answers)
    stored = dtgui.check_labels(project, answers)
    assert stored == {"group": "shape", "answered": 24, "right": right, "checked": 24}
    found = model_of(project, "shape").predict()
    assert found.image_count == 64 - right and found.in_words.endswith("from your 24 checks")
    assert (
        model_of(project, "shape").predict(Scope("unlabelled", group=2)).accuracy == found.accuracy
    )
    again = dtgui.predict(project, "shape", sample=99)
    assert len(again) == 40 and not {row["image"] for row in again} & {r["image"] for r in sample}
    assert (sample[0]["image"], sample[0]["label"]) not in {
        (row["image"], row["label"]) for row in dtgui.predict(project, "shape", k=4)
    }
    project.history.undo()
    assert tables(project) == before


@pytest.mark.parametrize(("wrong_every", "fewest", "most"), [(99, 28, 40), (2, 0, 0)])
def test_the_checks_decide_how_many_are_accepted(project, wrong_every, fewest, most):
    answers = answered(dtgui.predict(project, "shape", categories=CATEGORIES, sample=24))
    for row in answers[wrong_every - 1 :: wrong_every]:
        row["right"] = False
    dtgui.check_labels(project, answers, categories=CATEGORIES)
    assert fewest <= len(dtgui.predict(project, "shape", accept=0.95)) <= most


def test_checks_of_a_part_vouch_for_that_part_alone(project):
    part = [row["image"] for row in dtgui.predict(project)]
    sample = dtgui.predict(project, "shape", categories=CATEGORIES, sample=20, images=part)
    assert {row["image"] for row in sample} < set(part)
    dtgui.check_labels(project, answered(sample))
    model, scope = model_of(project, "shape"), Scope.of(held_out(project))
    assert model.predict(scope).accuracy.checks == 20 and model.predict().accuracy is None
    assert {row["image"] for row in dtgui.predict(project, "shape", images=part, accept=0)} < set(
        part
    )
    assert predictions.withdraw_predictions(project, scope=Scope("training")) == 0


def drawn(project, count, **more):
    return answered(dtgui.predict(project, "shape", categories=CATEGORIES, sample=count, **more))


def vouching(project, scope=EVERYTHING):
    checks = model_of(project, "shape").predict(scope).checks
    return checks.count if checks else 0


def test_checks_of_a_part_raise_no_confidence_elsewhere(project):
    part = [row["image"] for row in dtgui.predict(project)]
    dtgui.check_labels(project, [row | {"right": True} for row in drawn(project, 20, images=part)])
    model = model_of(project, "shape")
    found = model.predict()
    raised = found.confidences > model.unchecked.apply(found.log_odds) + 1e-4
    assert raised.any() and set(found.images[raised]) <= set(held_out(project))


def test_a_part_that_was_checked_more_does_not_outvote_the_rest(project):
    part = [row["image"] for row in dtgui.predict(project)]
    dtgui.check_labels(project, drawn(project, 24, images=part))
    dtgui.check_labels(project, drawn(project, 2))
    assert not vouching(project) and vouching(project, Scope("held_out")) >= 24
    assert model_of(project, "shape").count_checks(EVERYTHING) < 8


def test_a_sample_vouches_once_all_its_rows_are_back_and_only_once(project):
    answers = drawn(project, 24)
    with pytest.warns(dtgui.DtguiWarning, match="20 answers that cannot vouch.* 4 more rows"):
        assert dtgui.check_labels(project, answers[:20])["checked"] == 0
    assert not vouching(project) and len(known_labels(project, 2)) > 16
    dtgui.check_labels(project, answers[20:] * 2)
    before = tables(project)
    dtgui.check_labels(project, answers)
    assert vouching(project) == 24 and tables(project) == before


def test_rows_that_were_never_drawn_only_teach(project):
    picked = answered(dtgui.predict(project, "shape", categories=CATEGORIES))[:20]
    with pytest.warns(dtgui.DtguiWarning, match="20 answers that cannot vouch"):
        dtgui.check_labels(project, picked, categories=CATEGORIES)
    assert not vouching(project)
    answers = drawn(project, 16)
    picked = [row for row in answered(dtgui.predict(project, "shape")) if row not in answers]
    with pytest.warns(dtgui.DtguiWarning, match="5 answers that cannot vouch"):
        dtgui.check_labels(project, answers + picked[:5])
    assert vouching(project) == 16


def test_images_that_come_or_go_before_the_answers_are_not_vouched_for(project):
    late = held_out(project)[:8]
    edits.remove_images(project, late)
    answers = drawn(project, 24)
    project.history.undo()
    edits.remove_images(project, ids(project, Path(answers.pop()["image"]).stem))
    dtgui.check_labels(project, answers)
    early = {row.id for row in rows(project).values()}.difference(late)
    assert not vouching(project) and vouching(project, Scope.of(early)) == 23


def test_checks_say_nothing_of_labels_that_could_not_be_drawn(project):
    dtgui.check_labels(project, drawn(project, 24))
    group = choose_group(project, "shape")
    add_category(project, "red", group.id)
    assert vouching(project) == 24  # each image's one label is judged anew
    delete_category(project, list_categories(project, group.id)[0].id)
    assert not vouching(project)
    project.history.undo()
    set_multiple(project, group, True)
    assert not vouching(project)
    dtgui.check_labels(project, drawn(project, 20))
    assert vouching(project) == 20
    add_category(project, "blue", group.id)
    assert not vouching(project)


def test_an_accepted_label_that_is_checked_as_wrong_comes_off(project):
    dtgui.predict(project, accept=0)
    first, second = dtgui.predict(project, sample=2)
    dtgui.check_labels(project, [first | {"right": False}, second | {"right": True}])
    wrong, right = (rows(project)[Path(row["image"]).stem] for row in (first, second))
    assert (wrong.categories, len(right.known), right.predicted) == ((), 1, ())


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"right": None}, "Row 2 needs"),
        ({"right": "false"}, "Row 2 needs"),
        ({"image": "nowhere.png"}, "no such image"),
        ({"label": "owls"}, "no category “owls”"),
        ({"right": False}, "Row 2 contradicts"),
        ({"group": "other"}, "of the group “other”"),
    ],
)
def test_one_faulty_answer_stores_none(project, fault, message):
    before, row = tables(project), {"image": "balls_01.png", "label": "balls", "right": True}
    with pytest.raises(dtgui.DtguiError, match=message):
        dtgui.check_labels(project, [row, row | fault])
    assert tables(project) == before


def test_confirming_predictions_changes_no_other(project):
    found = dtgui.predict(project, "shape", categories=CATEGORIES)
    balls = [row["image"] for row in found if row["label"] == "balls"]
    dtgui.predict(project, "shape", categories=CATEGORIES, images=balls, accept=0)
    predictions.confirm_predictions(project)
    assert dtgui.predict(project, "shape") == [row for row in found if row["label"] != "balls"]


def test_confirmed_labels_teach_where_nothing_else_is_known(project):
    dtgui.predict(
        project,
        "shape",
        categories=CATEGORIES,
        images=[r.name for r in rows(project, "training").values()],
        accept=0,
    )
    predictions.confirm_predictions(project)
    ed = next(run.name for run in dtgui.list_runs(project) if not run.learned)
    assert share_right(dtgui.predict(project, "shape", run=ed)) > 0.6


def test_the_stored_kind_is_obeyed_and_a_proposed_label_leaves_room_for_more(project):
    names = ["balls", "boxes", "red", "blue"]
    assert len(dtgui.predict(project, "both", categories=names)) == 64
    found = dtgui.predict(project, "both", categories=names, multiple=True)
    own = [row for row in found if Path(row["image"]).stem == "balls_00"]
    assert {row["label"] for row in own[:2]} == {"balls", "red"}
    (one,) = dtgui.predict(
        project, "both", categories=names, multiple=True, sample=1, images=own[0]["image"]
    )
    dtgui.check_labels(project, [one | {"right": True}])
    dtgui.predict(project, "both", k=1, accept=0)
    predictions.confirm_predictions(project)
    assert dtgui.predict(project, "both", accept=0) and not dtgui.predict(project, "both")
    assert choose_group(project, "both").multiple and labels(project)["balls_00"] >= {
        "balls",
        "red",
    }


def test_new_images_are_labelled_as_before_in_every_group_and_one_step(project):
    old = [row.name for row in rows(project, "training").values()]
    dtgui.predict(project, "shape", categories=CATEGORIES, images=old, accept=0)
    before, expected = tables(project), dtgui.predict(project, "shape")
    stored = dtgui.predict(project, as_before=True)
    assert {row["group"] for row in stored} == {"labels", "shape"}
    assert [row for row in stored if row["group"] == "shape"] == expected
    project.history.undo()
    assert tables(project) == before


def test_the_saved_labeller_gives_the_projects_labels(project):
    dtgui.check_labels(project, answered(dtgui.predict(project, sample=16)))
    model = model_of(project)
    labeller, open_rows = (
        model.labeller(),
        np.flatnonzero(model.unlabelled & ~proposals.has_any(model.no)),
    )
    saved = labeller.labels(model.index.features(open_rows), model.index.vectors(open_rows))
    found = model.predict(Scope.of(model.index.ids[open_rows].tolist()))
    assert [one[1:] for one in saved] == [
        (one.label, pytest.approx(one.confidence, abs=2e-4)) for one in found
    ]
    assert labeller.accuracy.checks == 16


def test_a_large_project_is_sampled_for_the_window_and_predicted_whole(project, monkeypatch):
    monkeypatch.setattr(proposals, "POOL", 10)
    monkeypatch.setattr(groups, "MOST_EXAMPLES", 12)
    model = Predictor(IndexCache(project)).model(active_run(project), choose_group(project))
    sample, whole = model.predict(sample=True), model.predict()
    assert 10 <= len(sample) < len(whole) == sample.image_count == 32
    assert set(sample) <= set(whole)


def test_training_images_do_not_look_better_than_unseen_ones(imported_project):
    """The run memorises labels that the pictures say nothing of."""
    project, rng = imported_project, np.random.default_rng(0)
    group = add_group(project, "luck", multiple=False)
    training = rng.permutation([row.id for row in rows(project).values() if not row.held_out])
    for name, images in zip(("heads", "tails"), np.split(training, 2), strict=True):
        edits.add_label_by_name(project, images.tolist(), name, group)
        for image in images.tolist():
            edits.set_text(project, image, name)
    dtgui.train(project)
    assert np.mean([row["confidence"] for row in dtgui.predict(project, "luck")]) < 0.65


def test_keywords_go_to_images_without_words_as_labels_and_never_as_text(project, tmp_path):
    for name, row in rows(project).items():
        if not row.held_out:
            edits.set_text(project, row.id, f"Big {name[:-3].title()}, {row.text.split()[1]}")
    found = dtgui.predict(project, keywords=True)
    assert 2 * 32 <= len(found) <= 5 * 32 and {row["group"] for row in found} == {"keywords"}
    assert {row["label"] for row in found} == {*COLOURS, *(f"Big {c.title()}" for c in CATEGORIES)}
    stored = dtgui.predict(project, keywords=True, k=2, accept=0)
    assert choose_group(project, "keywords").multiple and len(stored) == 64
    assert sum("Big Balls" in labels(project)[f"balls_{n:02}"] for n in range(1, 16, 2)) >= 7
    assert dtgui.predict(project, "keywords") == []
    with pytest.warns(dtgui.DtguiWarning) as warned:
        dtgui.export(project, tmp_path / "model.npz", "model")
    assert any("no labeller for “keywords”" in str(one.message) for one in warned)
    assert not rows(project)["balls_01"].text and dtgui.predict(project, keywords=True) == []


def test_the_general_model_reads_each_keyword_once(colour_tower, project, monkeypatch):
    dtgui.train(project, dtgui.Recipe(method="ed", features="siglip2"))
    found = dtgui.predict(project, keywords=True)
    monkeypatch.delattr(Scorer, "phrase_vectors")
    assert dtgui.predict(project, keywords=True) == found
    assert all(
        row["label"] == colour_of(row)
        for row in found
        if row["label"] in COLOURS and row["confidence"] > 0.5
    )


def test_the_words_of_one_caption_go_to_no_other_image(project):
    for name, row in rows(project, "training").items():
        if name.startswith("balls"):
            edits.set_text(project, row.id, "Our day at the lake with Anna")
    found = {row["label"] for row in dtgui.predict(project, keywords=True)}
    assert "boxes" in found and not found & {"Anna", "lake", "day"}


def test_a_word_of_one_image_counts_only_from_a_list_and_if_it_is_no_name(empty_project):
    texts = ["lighthouse sea Anna", "the sea at dawn", ""]
    words, has = keywords._vocabulary(empty_project, texts, [(), (), ["gull", "Tom"]])
    assert words == ["gull", "lighthouse", "sea"] and has.sum(axis=0).tolist() == [1, 1, 2]


def test_clusters_are_named_in_words_and_their_guesses_give_way_to_predictions(project):
    clusters = find_clusters(IndexCache(project).of(active_run(project)), 4)
    names = {row.id: name for name, row in rows(project).items()}
    assert sorted(image for one in clusters for image in one.images) == sorted(names)
    assert all(names[one.images[0]][:-3] in " ".join(one.words) for one in clusters)
    named = [(one.name, one.images[:3], one.images) for one in clusters]
    group = predictions.adopt_clusters(project, "clusters", named)
    assert (len(known_labels(project, group)), predictions.count_predicted(project, group)) == (
        12,
        52,
    )
    assert len(dtgui.predict(project, "clusters", accept=0)) == 52
    assert predictions.count_predicted(project, group) == 52
    assert all(None not in row.confidences for row in rows(project).values())


def test_suggestions_have_scores_no_padding_and_ignore_other_groups(project):
    predictor, run, balls = (
        Predictor(IndexCache(project)),
        active_run(project),
        category(project, "balls"),
    )
    loose = ids(project, *(f"balls_{number:02}" for number in range(1, 16, 2)))
    edits.add_label_by_name(project, loose, "nice", add_group(project, "taste", multiple=False))
    edits.add_label_by_name(project, loose[:4], "favourite")
    hits = suggest(predictor, run, balls, 20)
    assert {hit.id for hit in hits[:8]} == set(loose) and len(hits) < 14
    assert all(0.1 <= hit.value <= 1 for hit in hits)
    edits.accept_suggestions(project, loose[:1], balls)
    edits.reject_suggestions(project, loose[1:2], balls)
    assert {hit.id for hit in suggest(predictor, run, balls, 20)} & set(loose) == set(loose[2:])
    with pytest.raises(dtgui.DtguiError, match="Label at least one image “owls”"):
        suggest(predictor, run, add_category(project, "owls"), 10)


def test_a_name_that_is_run_together_is_read_as_the_texts_write_it():
    encoder = dtgui.TextEncoder().fit(["tennis courts", "a mobile home park", "football foot ball"])
    names = ("tenniscourt", "MobileHomePark", "tennis_court", "football", "chaparral")
    assert [spelled_out(name, encoder) for name in names] == [
        *("tennis court", "Mobile Home Park", "tennis court", "football", "chaparral")
    ]


def test_names_need_no_training(imported_folder, tiny_networks, capsys):
    twin = shutil.copytree(imported_folder, imported_folder.with_name("twin"))
    assert not main(["predict", str(imported_folder), "--group=g", "--categories=a,b", "--json"])
    with dtgui.Project(twin) as untrained:
        predicted = dtgui.predict(untrained, "g", categories=["a", "b"])
        assert [run.name for run in dtgui.list_runs(untrained)] == ["ed-siglip2"]
    assert len(predicted) == 64 and json.loads(capsys.readouterr().out) == predicted


def test_the_command_lists_checks_accepts_withdraws_and_confirms(project, capsys, tmp_path):
    def run(*flags):
        return main(["predict", str(project.folder), *flags]), *capsys.readouterr()

    expected = dtgui.predict(project)
    assert json.loads(run("--json")[1]) == expected  # while the project is open elsewhere
    project.close()
    assert run("--group", "g", "--categories", 'balls, "boxes, big"')[1].count("\tboxes, big\t")
    named, file = ("--group", "h", "--categories", ",".join(CATEGORIES)), tmp_path / "answers.json"
    sample = json.loads(run(*named, "--sample", "24", "--seed", "3", "--json")[1])
    file.write_text(json.dumps(answered(sample)), "utf-16")  # as PowerShell saves it
    assert json.loads(run("--answers", str(file), "--json")[1])["checked"] == 24
    assert "from your 24 checks" in run("--group", "h", "--accept", "0.9")[2]
    assert "Labelled 32 images. " in run("--accept", "0")[2]
    assert json.loads(run("--json")[1]) == []
    assert json.loads(run("--withdraw", "--json")[1]) == {"withdrawn": 32}
    run("--accept", "0")
    assert "32 predicted labels confirmed in “labels”" in run("--confirm")[2]
    for flags, message in (
        (("--group", "typo"), "no label group “typo”"),
        (("--answers", __file__), "is not JSON"),
        (("--accept", "95"), "between 0 and 1"),
        (("--keywords", "--categories", "a"), "Keywords have a group of their own"),
    ):
        status, _, error = run(*flags)
        assert status == 1 and message in error
