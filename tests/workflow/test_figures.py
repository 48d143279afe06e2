from dataclasses import replace
from statistics import mean, stdev

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import average_precision_score

import dtgui
from dtgui.project.content import edits
from dtgui.project.content.categories import delete_category, list_categories
from dtgui.project.content.split import move_to_side
from dtgui.project.settings import set_draws
from dtgui.scoring.protocol import draws_for
from dtgui.scoring.uncertainty import Estimate
from dtgui.sources.sheets import Sheet, as_csv, as_latex, as_markdown
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import Error
from dtgui.workflow.evaluation.tables import category_rows, caveats, summary
from dtgui.workflow.index.index_cache import IndexCache
from dtgui.workflow.index.run_files import load_run
from tests.made_up import read_table
from tests.project.looking import category, ids, rows


def test_the_figures_equal_a_brute_force_count_from_the_image_files(trained_project):
    project = trained_project
    # Labels that cut across the shapes, so that errors are many, and an image with none.
    reds = [row.id for row in rows(project).values() if "red" in row.text.split()]
    edits.add_label_by_name(project, reds, "red")
    edits.remove_label(project, ids(project, "boxes_03"), category(project, "boxes"))
    scored = [row for row in rows(project, "held_out").values() if row.categories]
    keys = np.array([int(row.hash[:16], 16) for row in scored], np.uint64)
    evaluation = evaluate(IndexCache(project))
    assert (evaluation.labelled, len(evaluation.scores)) == (31, 3)
    for score in evaluation.scores:
        metric = load_run(project, score.run)
        vectors = metric.embed([project.locate(row.path) for row in scored])
        distances, means = cdist(vectors, vectors), []
        for one in list_categories(project):
            inside = np.array([one.id in row.categories for row in scored])
            errors = [
                mean(
                    float(inside[row] != inside[min(draw.known, key=distances[row].__getitem__)])
                    for row in draw.asked
                )
                for draw in draws_for(np.flatnonzero(inside), keys, one.id)
            ]
            found = score.errors[one.id]
            assert (found.mean, found.sd) == pytest.approx((mean(errors), stdev(errors)))
            means.append(mean(errors))
        averages, at_10 = [], []
        for at, query in enumerate(scored):
            hits = np.delete([bool({*query.categories} & {*row.categories}) for row in scored], at)
            apart = np.delete(distances[at], at)
            averages.append(average_precision_score(hits, -apart))
            at_10.append(hits[apart.argsort()[:10]].mean())
        found = (score.nn_error.mean, score.map, score.precision_at_10)
        assert found == pytest.approx((mean(means), mean(averages), mean(at_10)), abs=1e-3)
    ed, learned = evaluation.without_controls
    assert learned.gain.mean == pytest.approx(ed.nn_error.mean - learned.nn_error.mean)
    mistakes = ed.mistakes[red := category(project, "red")]
    assert mistakes
    assert all(one.missed == (one.image in reds) != (one.neighbour in reds) for one in mistakes)
    assert sum(one.draws for one in mistakes) == round(ed.errors[red].mean * 5 * 8)


def test_small_categories_say_too_few_and_others_how_many_are_known(trained_project):
    project, indexes = trained_project, IndexCache(trained_project)
    evaluate(indexes)
    five = ids(project, "balls_01", "balls_03", "boxes_01", "boxes_03", "crosses_01")
    for count in (1, 3, 5):
        edits.add_label_by_name(project, [*five[:count], *ids(project, "balls_00")], f"x{count}")
    evaluation = evaluate(indexes)
    one, three, five = category_rows(evaluation, evaluation.scores)[-3:]
    assert (one.images, one.cells, three.cells) == ("1", ["too few"] * 3, ["too few"] * 3)
    assert (five.images, five.known) == ("5", "2 + 2")
    assert np.isfinite([score.nn_error.mean for score in evaluation.scores]).all()


def test_a_project_without_labels_is_scored_by_its_unseen_texts(trained_project):
    for one in list_categories(trained_project):
        delete_category(trained_project, one.id)
    evaluation = evaluate(IndexCache(trained_project))
    learned = evaluation.scores[-1]
    assert (learned.nn_error, learned.map, evaluation.with_text) == (None, None, 32)
    assert 0.5 < learned.text_agreement <= 1.0001
    assert "text" in summary(evaluation, learned)
    assert "Label more held-out images" in caveats(evaluation)[0]


def test_an_empty_held_out_side_is_named(trained_project):
    move_to_side(trained_project, [row.id for row in rows(trained_project).values()], False)
    assert "No image is held out" in dtgui.evaluate(trained_project)["notes"][0]


def test_accepted_suggestions_are_counted_and_disclosed(trained_project):
    some = ids(trained_project, "boxes_00", "boxes_01", "boxes_03")
    edits.accept_suggestions(trained_project, some, category(trained_project, "balls"))
    notes = dtgui.evaluate(trained_project)["notes"]
    assert any(note.startswith("2 of the 34 labels") for note in notes)


def test_the_verdict_claims_no_more_than_the_interval_allows(trained_project):
    evaluation = evaluate(IndexCache(trained_project))
    ed, learned = evaluation.without_controls

    def with_error(score, error, doubt=0.0):
        resamples = error + doubt * np.resize([1, -1], 20) / 19**0.5
        return replace(score, errors={}, nn_error=Error(error, 0, Estimate(error, resamples)))

    for error, doubt, eds, words in (
        (0.2, 0.01, 0.1, "DT-Cos is worse than ED, with 100% more errors (0.200 against 0.100) on"),
        (0.11, 0.01, 0.1, "10% more errors (0.110 against 0.100), but"),
        (0.05, 0.01, 0.0, "worse than ED, with more errors (0.050 against 0.000)"),
        (0.09, 0.01, 0.1, "10% fewer errors than ED, but"),
        (0.0998, 0.01, 0.1, "about as many errors as ED"),
        (0.08, 0.001, 0.1, "20% fewer errors than ED on"),
    ):
        assert words in summary(evaluation, with_error(learned, error, doubt), with_error(ed, eds))


def test_every_gain_has_an_interval_and_a_p_value_for_any_number_of_draws(
    trained_project, tmp_path
):
    set_draws(trained_project, 8)
    found = dtgui.evaluate(trained_project)
    assert found["draws"] == 8 and found == dtgui.evaluate(trained_project, draws=8)
    assert found["methods"] != dtgui.evaluate(trained_project, draws=5)["methods"]
    ed, *_, learned = found["methods"]
    assert learned["map_gain_over_ed"] == pytest.approx(learned["map"] - ed["map"])
    gains = [(one, "gain_over_ed") for one in (learned, *learned["categories"])]
    for figures, name in (*gains, (learned, "map_gain_over_ed")):
        low, high = figures[f"{name}_interval"]
        assert low < figures[name] < high
        assert (figures[f"{name}_p"] < 0.05) == (low > 0 or high < 0)
    dtgui.export(trained_project, tmp_path / "e.csv", "errors")
    last = read_table(tmp_path / "e.csv")[-1]
    expected = {
        "gain": learned["categories"][-1]["gain_over_ed"],
        "mean_gain_high": learned["gain_over_ed_interval"][1],
        "map": learned["map"],
        "training_seconds": learned["fit_seconds"],
    }
    assert {name: float(last[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
    with pytest.raises(dtgui.DtguiError, match="draws must be from 2"):
        dtgui.evaluate(trained_project, draws=1)


def test_a_table_keeps_its_words_in_each_format():
    sheet = Sheet(["Category", "ED"], [["=a|b_c & 5%", "-0.100"], ["[x]", "0.2 ± 0.1"]], {(1, 1)})
    assert as_csv(sheet) == "Category,ED\n'=a|b_c & 5%,-0.100\n[x],0.2 ± 0.1\n"
    assert as_markdown(sheet).splitlines()[1:] == [
        "| --- | ---: |",
        r"| =a\|b\_c \& 5% | -0.100 |",
        "| [x] | **0.2 ± 0.1** |",
    ]
    assert as_latex(sheet).splitlines()[5:7] == [
        r"=a$|$b\_c \& 5\% & $-$0.100 \\",
        r"{[x]} & \textbf{0.2 $\pm$ 0.1} \\",
    ]
