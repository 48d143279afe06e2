"""Take a picture of every view of the window, on the sample.

Run: python -m scripts.make_screenshots FOLDER [--dark] [--features NAME] [--only NAME ...]
For docs/images, add --manual, which keeps the pictures that the manual shows and makes them small.
Set QT_SCALE_FACTOR=2 to look at them on a sharp screen.
"""

import argparse
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QAction, QCursor

from benchmarks.puppet import Puppet
from dtgui.bundled import SAMPLE
from dtgui.gui.pages.fill.check import SHEETS
from dtgui.gui.theme import apply_theme
from dtgui.gui.widgets.controls import Tabs
from dtgui.project.content.images import image_rows
from dtgui.project.content.label_groups import add_group
from dtgui.project.content.scope import Scope

ROOT = Path(__file__).parents[1]
# What docs/find.md and docs/label.md tell the reader to type.
SENTENCE = "something sweet to eat"
GROUP = "kind"
CATEGORIES = "animals, plants, food, flags, signs, tools, music, sports, vehicles, clothes"
# The sample's own labels stand in for the person who checks. The others have the same name.
KINDS = {
    **dict.fromkeys(("Mammals", "Bugs", "Birds"), "animals"),
    **dict.fromkeys(("Fruit", "Drinks", "Desserts"), "food"),
    "Road signs": "signs",
    "Boating": "vehicles",
    "Clothing": "clothes",
}


def tour(puppet: Puppet, features: str) -> Iterator[str]:
    """Set up each view in turn, and yield its name."""
    yield "welcome"
    puppet.window.projects.open_sample()
    puppet.settle()
    yield "label"
    yield from _training(puppet, features)
    yield from _finding(puppet)
    yield from _filling_in(puppet)
    yield from _handing_on(puppet)
    yield from _steering(puppet)
    yield from _experiments(puppet)
    yield from _importing(puppet)
    puppet.workspace.show_page("review")
    yield from _each_tab(puppet.workspace.review.tabs)


def _training(puppet: Puppet, features: str) -> Iterator[str]:
    workspace = puppet.workspace
    workspace.show_page("compare")
    yield "compare-empty"
    workspace.train.form.choose(features, None)
    workspace.train.start.trigger()
    yield "train-first"
    workspace.show_page("compare")
    yield "compare"
    grid = workspace.compare.sides[1].grid
    grid.hovered.emit(grid.ids[5])
    yield "compare-hover"
    workspace.show_page("evaluate")
    yield "evaluate"
    workspace.show_page("map")
    yield "map"
    workspace.map.canvas.zoom(6)
    yield "map-zoomed"


def _finding(puppet: Puppet) -> Iterator[str]:
    workspace = puppet.workspace
    workspace.top_bar.words_entered.emit(SENTENCE)
    yield "find"
    workspace.show_page("compare")
    workspace.top_bar.words_entered.emit(SENTENCE)
    yield "compare-words"
    session = workspace.session
    session.suggestions_requested.emit(next(iter(session.overview.categories)))
    yield "suggestions"


def _filling_in(puppet: Puppet) -> Iterator[str]:
    session, page = puppet.workspace.session, puppet.workspace.fill
    session.edit(add_group, GROUP, False, done=session.choose_group)
    puppet.workspace.show_page("fill")
    yield "naming"
    page.labels.naming.names.setText(CATEGORIES)
    page.labels.naming.names.returnPressed.emit()
    yield "unchecked"
    page.labels.check_requested.emit()
    known = session.overview.all_categories
    for number in range(SHEETS):
        puppet.settle()
        sheet = page.check.sheet
        rows = {row.id: row for row in image_rows(session.project, [one.image for one in sheet])}
        for position, (image, label, _) in enumerate(sheet):
            names = [known[one].name for one in rows[image].known]
            if names and label not in (KINDS.get(name, name.lower()) for name in names):
                page.check.grid.go_to(position)
                page.check.grid.opened.emit(image)
        if number == 0:
            yield "check"
        page.check.hand_in.trigger()
    yield "fill"
    page.labels.accept.trigger()
    yield from (name for name in _each_tab(page.tabs) if name != "check")
    puppet.workspace.sidebar.scope_chosen.emit(session.scope)
    yield "predicted"


def _handing_on(puppet: Puppet) -> Iterator[str]:
    puppet.workspace.session.scope_requested.emit(Scope())
    puppet.settle()
    hand_on = puppet.workspace.hand_on
    yield from _each_dialog(puppet, {"sidecars": hand_on.sidecars, "copy": hand_on.copy_to})
    hand_on.export.trigger()
    dialog = puppet.application.activeModalWidget()
    dialog.kinds["labels"].click()
    dialog.kinds["labels"].setFocus()
    dialog.path.setText("labels.xlsx")
    yield "export"
    dialog.reject()


def _steering(puppet: Puppet) -> Iterator[str]:
    workspace, train = puppet.workspace, puppet.workspace.train
    workspace.groups.next.trigger()
    train.form.sources.boxes["labels"].setChecked(True)
    train.start.trigger()
    yield "train"
    workspace.show_page("compare")
    workspace.compare.typical.trigger()
    yield "steering"
    train.form.sources.boxes["labels"].setChecked(False)


def _experiments(puppet: Puppet) -> Iterator[str]:
    workspace, train = puppet.workspace, puppet.workspace.train
    for command in (train.compare_all, train.draw_curve):
        command.trigger()
        puppet.settle()
    yield from _each_tab(workspace.evaluate.tabs)
    workspace.show_page("train")
    train.form.advanced.click()
    yield "train-advanced"


def _importing(puppet: Puppet) -> Iterator[str]:
    files = puppet.workspace.files
    yield from _each_dialog(puppet, {"add-pair": files.add_pair, "settings": files.settings})
    files.preview_import([SAMPLE / "pairs.csv"])
    yield "import"
    dialog = puppet.application.activeModalWidget()
    dialog.tabs.bar.setCurrentIndex(1)
    yield "import-columns"
    dialog.reject()


def _each_tab(tabs: Tabs) -> Iterator[str]:
    for position in range(tabs.bar.count()):
        tabs.bar.setCurrentIndex(position)
        yield tabs.bar.tabText(position).lower().replace(" ", "-")


def _each_dialog(puppet: Puppet, commands: dict[str, QAction]) -> Iterator[str]:
    for name, command in commands.items():
        command.trigger()
        yield name
        puppet.application.activeModalWidget().reject()
        puppet.settle()


def _shown_in_manual() -> set[str]:
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    return set(re.findall(r"images/([\w-]+)\.png\)", text))


def _shrink(path: Path) -> None:
    """A palette takes a third of the room."""
    with Image.open(path) as picture:
        colours = picture.convert("RGB")
    colours.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=2).save(path, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--features", default="siglip2")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--only", nargs="+")
    choice.add_argument("--manual", action="store_true")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    wanted = _shown_in_manual() if arguments.manual else set(arguments.only or ())
    with tempfile.TemporaryDirectory() as home:
        puppet = Puppet(Path(home), (1280, 720))
        apply_theme("dark" if arguments.dark else "light")
        QCursor.setPos(puppet.window.frameGeometry().bottomRight())  # so that it lights nothing up
        missing = set(wanted)
        for name in tour(puppet, arguments.features):
            puppet.settle()
            puppet.pause(200)
            puppet.settle()
            if name in wanted or not wanted:
                path = arguments.folder / f"{name}.png"
                front = puppet.application.activeModalWidget() or puppet.window
                front.grab().save(str(path))
                if arguments.manual:
                    _shrink(path)
            missing.discard(name)
            if wanted and not missing:
                break
        puppet.window.close()


if __name__ == "__main__":
    main()
