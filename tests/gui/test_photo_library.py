import pytest
from PIL import Image
from PySide6.QtCore import QPoint, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter
from PySide6.QtTest import QTest

from dtgui import Project, import_sources
from dtgui.gui.theme import apply_theme
from dtgui.gui.widgets import painting
from dtgui.gui.widgets.images.tile import stack_button
from dtgui.project.content import dates
from dtgui.project.content.edits import add_label_by_name
from dtgui.project.content.label_groups import set_multiple
from dtgui.sources.record import Columns, Options
from tests.gui.driver import LEFT, NO_KEY
from tests.made_up import write_table

# Each photo's folder, time and grey. 2 to 4 are a burst; 5 differs too much for the same second.
PHOTOS = (
    ("2009", "2009-02-01T08:00:00", 0),
    ("2013/June", "2013-06-01T08:00:00", 100),
    ("2013/June", "2013-06-14T10:30:00", 100),
    ("2013/June", "2013-06-14T10:30:00", 105),
    ("2013/June", "2013-06-14T10:30:02", 110),
    ("2013/June", "2013-06-14T10:30:02", 128),
    ("2013/August", "2013-08-20", 40),
    ("scans", "", 70),
)


@pytest.fixture
def library(app, tmp_path, monkeypatch):
    monkeypatch.setattr(dates, "_AT_ONCE", 3)  # so that the burst lies across two parts
    rows = []
    for number, (folder, taken, grey) in enumerate(PHOTOS):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        photo = Image.new("RGB", (90, 60), (grey,) * 3)
        photo.paste("red", (number * 5, 0, number * 5 + 9, 9))
        photo.save(tmp_path / folder / f"{number}.png")
        kind = "dark" if number == 0 else ""
        rows.append(
            {"image": f"{folder}/{number}.png", "taken": taken, "stars": number, "kind": kind}
        )
    with Project(tmp_path / "library", "create") as project:
        options = Options(columns=Columns(text=(), labels=("kind",)))
        import_sources(project, [write_table(tmp_path / "photos.csv", rows)], options)
    app.open(tmp_path / "library")
    return app


def numbers(app, ids):
    return "".join(app.name_of(image)[0] for image in ids)


def tiles(app):
    return numbers(app, app.label.browser.grid.ids)


def chips(app):
    return [chip.title for chip in app.label.browser.chips.chips]


def test_photos_stand_under_their_months_and_keys_cross_the_headings(library):
    grid, selection = library.label.browser.grid, library.session.selection
    assert tiles(library) == "654107"
    assert [(one.start, one.title, one.note) for one in grid.sections] == [
        (0, "August 2013", "1"),
        (1, "June 2013", "5"),
        (4, "February 2009", "1"),
        (5, "No date", "1"),
    ]
    library.press("Down", "Right", "Right", "Down")
    assert numbers(library, selection.ids) == "0"
    library.press("Shift+Up", "Shift+Up")
    assert numbers(library, selection.ids) == "6543210"
    library.menu("View", "Reverse the order")
    assert tiles(library) == "012567"


def test_a_stack_stands_for_all_its_shots_until_it_is_opened(library):
    grid, selection = library.label.browser.grid, library.session.selection
    assert library.label.browser.count.text() == "8" and len(selection.listed.ids) == 8
    library.click_item(grid, 2)
    library.press("1")
    assert library.counts()["dark"] == 4
    button = stack_button(QRectF(grid.visualRect(grid.model().index(2, 0))))
    library.click(grid.viewport(), button.center().toPoint())
    library.press("Right", "1")
    assert tiles(library) == "65432107" and library.stored()["3.png"].groups["kind"] == ()
    assert grid.sections[2].start == 6 and library.counts()["dark"] == 3
    library.press("Ctrl+B")
    assert tiles(library) == "654107" and numbers(library, selection.ids) == "432"
    library.menu("View", "Stack bursts")
    assert tiles(library) == "65432107"


def test_dates_folders_and_limits_combine(library):
    bars, folders = library.sidebar.dates, library.sidebar.folders

    def place(period):
        at = [bar.period for bar in bars.bars].index(period)
        return QPoint(round(10 + (at + 0.5) * (bars.width() - 20) / len(bars.bars)), 20)

    assert [bar.images for bar in bars.bars] == [1, 0, 0, 0, 6]
    library.click(bars, place("2013"))
    library.click(bars, place("2013-06"))
    assert (tiles(library), chips(library)) == ("541", ["June 2013"])
    QTest.mousePress(bars, LEFT, NO_KEY, place("2013-08"))
    QTest.mouseRelease(bars, LEFT, NO_KEY, place("2013-05"))
    library.settle()
    assert (tiles(library), chips(library)) == ("6541", ["From May 2013", "Until August 2013"])
    assert [one.title for one in folders.entries] == ["2009", "2013", "scans"]
    library.click(folders.viewport(), QPoint(10, library.place_of(folders, 1).y()))
    library.click_item(folders, [one.title for one in folders.entries].index("June"))
    menu = library.sidebar.filter_menu
    library.click(library.sidebar.narrow)
    library.choose(menu, next(one for one in menu.actions() if "stars" in one.text()))
    library.type("<=3")
    library.press("Return")
    assert tiles(library) == "31" and chips(library)[2:] == ["Folder: June", "stars ≤ 3"]
    library.click_sidebar("All images")
    assert (tiles(library), chips(library)) == ("654107", [])


def test_each_count_in_the_sidebar_is_what_a_click_gives(library):
    sidebar = library.sidebar

    def counts(entries):
        return {one.title: one.count for one in entries.entries}

    library.click_item(sidebar.folders, 1)
    assert counts(sidebar.folders) == {"2009": 1, "2013": 6, "August": 1, "June": 5, "scans": 1}
    assert [bar.images for bar in sidebar.dates.bars] == [0, 0, 0, 0, 6]
    assert [counts(sidebar.filters)[name] for name in ("All images", "Unlabelled")] == [8, 6]
    assert counts(sidebar.categories) == {"dark": 0}
    library.click_item(library.label.browser.grid, 0)
    library.press("1")
    assert (counts(sidebar.categories), counts(sidebar.filters)["Unlabelled"]) == ({"dark": 1}, 5)
    library.click_sidebar("dark")
    assert counts(sidebar.folders) == {"2009": 1, "2013": 1, "August": 1, "June": 0, "scans": 0}
    library.click_sidebar("All images")
    assert counts(sidebar.categories) == {"dark": 2}


def test_the_box_leaves_out_a_time(library):
    library.window.workspace.top_bar.words_entered.emit("not in June 2013")
    library.settle()
    assert sorted(numbers(library, library.label.words.grid.ids)) == ["0", "6", "7"]


def test_the_whole_sidebar_fits_a_low_window(library):
    library.window.notices.warn("Mind this.")
    library.window.resize(960, 540)
    library.settle()
    assert library.sidebar.dates.isVisible() and library.window.height() == 540


def test_a_parent_keyword_holds_the_photos_of_its_children(library):
    grid, tree = library.label.browser.grid, library.sidebar.categories
    given = {"Places|Norway|Bergen": (0, 1), "Places|Norway": (1, 3), "Places|Peru": (5,)}
    for name, places in given.items():
        group = library.session.overview.group_id
        library.session.edit(set_multiple, library.session.overview.group, True)
        library.session.edit(add_label_by_name, [grid.ids[at] for at in places], name, group)
    library.settle()
    assert [(one.title, one.count) for one in tree.entries] == [("dark", 1), ("Places", 4)]
    library.click_sidebar("Places")
    assert tiles(library) == "6517" and library.session.category is None
    library.click_sidebar("Norway")
    assert tiles(library) == "651" and library.label.browser.heading.text() == "Norway"
    library.click_sidebar("Bergen")
    library.click_item(*library.sidebar_entry("dark"), held=Qt.KeyboardModifier.ControlModifier)
    assert library.label.browser.heading.text() == "Bergen, dark" and not grid.ids


def test_a_double_click_opens_the_picture_to_zoom_and_pan(library):
    grid = library.label.browser.grid
    library.click_item(grid, 1)
    QTest.mouseDClick(grid.viewport(), LEFT, NO_KEY, library.place_of(grid, 1))
    library.settle()
    picture = library.dialog.picture
    assert library.dialog.facts.text() == "14 June 2013, 10:30" and library.page == "label"
    fitted, middle = picture.area, picture.rect().center()
    library.press("+")
    assert picture.area.width() == pytest.approx(1.5 * fitted.width())
    QTest.mousePress(picture, LEFT, NO_KEY, middle)
    library.move_pointer(picture, middle + QPoint(5000, 5000), LEFT)
    QTest.mouseRelease(picture, LEFT, NO_KEY, middle)
    assert picture.area.topLeft().toPoint() == QPoint(0, 0)
    library.press("Right")
    assert picture.area == fitted and numbers(library, library.session.selection.ids) == "4"
    library.press("Return")
    assert library.dialog is None and library.page == "compare"


@pytest.mark.parametrize(
    ("theme", "white_rows", "white_mat"),
    [("light", 20, True), ("light", 8, False), ("dark", 20, False)],
)
def test_only_a_thing_on_white_gets_a_white_mat_and_never_in_the_dark(
    app, theme, white_rows, white_mat
):
    photo, canvas = (QImage(*size, QImage.Format.Format_RGB32) for size in ((20, 20), (100, 40)))
    photo.fill(Qt.GlobalColor.darkGreen)
    apply_theme(theme)
    with QPainter(photo) as painter:
        painter.fillRect(0, 0, 20, white_rows, QColor("white"))
    with QPainter(canvas) as painter:
        painting.picture(painter, QRectF(canvas.rect()), photo)
    apply_theme("light")
    assert (canvas.pixelColor(12, 20) == QColor("white")) == white_mat


def test_a_text_with_line_breaks_keeps_to_its_lines(app):
    canvas = QImage(120, 120, QImage.Format.Format_RGB32)
    canvas.fill(Qt.GlobalColor.white)
    with QPainter(canvas) as painter:
        painting.write_wrapped(painter, QRectF(0, 50, 120, 19), "MM\nMM\n" * 20, QColor("black"), 1)
    inked = {y for x in range(30) for y in range(120) if canvas.pixelColor(x, y).lightness() < 255}
    assert inked and inked <= set(range(50, 69))
