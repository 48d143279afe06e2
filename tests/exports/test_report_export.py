import base64
import io
import re

import pytest
from PIL import Image
from selectolax.lexbor import LexborHTMLParser

import dtgui
from dtgui.project.content.categories import (
    delete_category,
    list_categories,
    rename_category,
)
from dtgui.project.content.edits import remove_images, set_text
from dtgui.project.content.images import image_rows
from dtgui.project.runs.registry import active_run
from dtgui.workflow.evaluation.evaluate import evaluate
from dtgui.workflow.evaluation.scores import changes
from dtgui.workflow.evaluation.tables import category_rows, summary
from dtgui.workflow.export.catalogue import export
from dtgui.workflow.export.report import Axis
from dtgui.workflow.index.index_cache import IndexCache

MARKUP = """<b id=x>"é 猫' &amp; {{ 7 * 7 }}</svg><i>"""


@pytest.fixture
def report(tmp_path):
    def written(project):
        export(IndexCache(project), "report", tmp_path / "report.html", active_run(project))
        return LexborHTMLParser((tmp_path / "report.html").read_text("utf-8"))

    return written


def texts(node, selector):
    return [" ".join(found.text().split()) for found in node.css(selector)]


def rows_of(project):
    return list(image_rows(project, [sample.id for sample in IndexCache(project).samples()]))


def test_the_page_stands_alone_and_gives_the_evaluation(project, report):
    page, evaluation = report(project), evaluate(IndexCache(project))
    assert texts(page, ".claim") == [summary(evaluation, evaluation.scores[-1])]
    assert f"{evaluation.scores[1].map:.3f} from the pictures alone" in texts(page, ".verdict")[0]
    rows = category_rows(evaluation, evaluation.scores, evaluation.scores[-1])
    for shown, row in zip(page.css("tbody:not(.summary) tr"), rows, strict=True):
        cells = [*row.cells, *row.gain.cells()]
        assert texts(shown, ".best") == [row.cells[at] for at in row.best]
        assert texts(shown, "th, td") == [row.title, row.images, row.known, *cells]
    assert len(page.css(".categories circle")) == 2 * len(rows)
    assert not page.css("script, link, [href]") and not re.search(r"url\(|@import|http:", page.html)
    assert str(project.folder.parent) not in page.html
    assert len(page.css("[src]")) == 6 * 11
    for image in page.css("[src]"):
        content = base64.b64decode(image.attributes["src"].removeprefix("data:image/jpeg;base64,"))
        assert Image.open(io.BytesIO(content)).format == "JPEG"


def test_examples_are_the_best_middle_and_worst_of_the_held_out(project, report):
    rows = {row.id: row for row in rows_of(project)}
    for row in rows.values():
        if row.held_out:
            set_text(project, row.id, str(row.id))
    page, evaluation = report(project), evaluate(IndexCache(project))
    order = [image for image, _, _ in changes(evaluation.scores)]
    wanted = order[:2] + order[15:17] + order[-2:]
    assert texts(page, ".query h3") == list(map(str, wanted))
    assert texts(page, ".query .kicker")[::2] == ["Best query", "Typical query", "Worst query"]
    for query, example in zip(wanted, page.css(".example"), strict=True):
        for tile in example.css(".tiles figure"):
            neighbour = rows[int(tile.css_first("img").attributes["alt"])]
            assert neighbour.held_out and neighbour.id != query
            assert ("✓" if neighbour.categories == rows[query].categories else "✗") in tile.text()


def test_what_users_wrote_stays_text(project, report):
    rename_category(project, list_categories(project)[0].id, MARKUP)
    for row in rows_of(project):
        set_text(project, row.id, MARKUP)
    page = report(project)
    assert not page.css("#x, i")
    assert MARKUP in texts(page, "th") and set(texts(page, ".query h3")) == {MARKUP}
    assert {image.attributes["alt"] for image in page.css("img")} == {MARKUP}
    assert any("Out of date" in note for note in texts(page, ".caveats li"))


def test_without_labels_nothing_is_marked_right_or_wrong(project, report):
    for category in list_categories(project):
        delete_category(project, category.id)
    page = report(project)
    assert "Text agreement" in texts(page, ".figures dt") and not page.css(".categories")
    assert len(page.css(".example")) == 4 and not page.css(".tiles .right, .tiles .wrong")
    assert "Taken blindly" in page.body.text()


def test_ed_alone_has_one_side(imported_folder, report):
    with dtgui.Project(imported_folder) as project:
        dtgui.train(project, dtgui.Recipe(method="ed", features="sift"))
        page = report(project)
    assert "baseline" in texts(page, ".claim")[0]
    assert len(page.css(".example")) == len(page.css(".tiles")) == 6
    assert not page.css(".best")


def test_a_metric_trained_on_everything_borrows_figures_only_by_name(project, report):
    honest = texts(report(project), ".figures b")
    dtgui.train(project, dtgui.Recipe(everything=True))
    assert active_run(project).everything
    page = report(project)
    assert texts(page, ".figures b") == honest
    assert "separate, held-out run" in texts(page, ".verdict .kicker")[0]
    dtgui.train(project, dtgui.Recipe(method="cca", everything=True))
    page = report(project)
    assert "no figures of its own" in texts(page, ".claim")[0]
    assert not page.css(".figures, .tiles .right, .tiles .wrong")
    assert page.css(".example") and "was trained on" in page.body.text()


def test_the_landmark_curve_shows_once_there_is_one(project, report):
    assert "Landmark curve" not in report(project).body.text()
    curve = dtgui.landmark_curve(project)
    page = report(project)
    assert len(page.css(".lines circle")) == 3 * len(curve.landmarks)
    assert "Out of date" not in page.body.text()
    set_text(project, next(row.id for row in rows_of(project) if not row.held_out), "other")
    assert "Out of date" in report(project).css(".stack")[0].text()


def test_lost_files_and_an_emptied_project_still_give_a_page(project, report):
    report(project)
    for image in (project.folder.parent / "collection" / "images").iterdir():
        image.unlink()
    assert set(texts(report(project), ".picture")) == {"unreadable"}
    remove_images(project, [row.id for row in rows_of(project)])
    page = report(project)
    assert texts(page, ".claim") == ["There is nothing to score yet."] and not page.css(".example")


@pytest.mark.parametrize("values", [[0], [0.3, 0.3], [-0.44, 0, 0.86], [0.277, 0.347], [0, 1.2]])
def test_an_axis_holds_its_values_between_a_few_distinct_ticks(values):
    axis = Axis.around(values)
    assert axis.ticks[0] <= min(values) and max(values) <= axis.ticks[-1]
    assert 2 <= len({axis.label(tick) for tick in axis.ticks}) == len(axis.ticks) <= 9
    assert (axis.at(axis.ticks[0]), axis.upward().at(axis.ticks[0])) == (0, 100)


def test_a_report_left_among_the_sources_is_not_imported(project, report, tmp_path):
    report(project)
    with pytest.raises(dtgui.DtguiError, match="a report that dtgui wrote"):
        dtgui.import_sources(project, tmp_path / "report.html")
