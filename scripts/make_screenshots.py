"""Take a picture of every view of the window, on the sample.

Run: python -m scripts.make_screenshots FOLDER [--dark] [--features dinov2] [--only NAME ...]
docs/images holds some of them. Set QT_SCALE_FACTOR=2 to look at the others on a sharp screen.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.puppet import Puppet
from dtgui.bundled import SAMPLE
from dtgui.gui.theme import apply_theme
from dtgui.workflow.search.by_image import Query


def tour(puppet: Puppet, features: str) -> Iterator[str]:
    """Set up each view in turn, and yield its name."""
    yield "welcome"
    puppet.window.projects.open_sample()
    puppet.settle()
    workspace = puppet.workspace
    session = workspace.session
    yield "label"
    workspace.show_page("compare")
    yield "compare-empty"
    workspace.train.form.choose(features, None)
    workspace.train.start.trigger()
    yield "train"
    workspace.train.form.advanced.click()
    yield "train-advanced"
    birds = (one for one in session.indexes.samples() if one.held_out and "Bird" in one.text)
    session.query_requested.emit(Query((next(birds).id,)))
    yield "compare"
    grid = workspace.compare.sides[1].grid
    grid.hovered.emit(grid.ids[5])
    yield "compare-hover"
    workspace.show_page("evaluate")
    yield "evaluate"
    for command in (workspace.train.compare_all, workspace.train.draw_curve):
        command.trigger()
        puppet.settle()
    for name in ("evaluate", "fill", "review"):
        workspace.show_page(name)
        page = getattr(workspace, name)
        for position in range(page.tabs.bar.count()):
            page.tabs.bar.setCurrentIndex(position)
            yield page.tabs.bar.tabText(position).lower().replace(" ", "-")
    workspace.show_page("map")
    puppet.settle()
    yield "map"
    workspace.map.canvas.zoom(6)
    puppet.settle()
    workspace.map.canvas.selectAll()
    yield "map-zoomed"
    session.words_requested.emit("sailing boat")
    yield "words"
    session.suggestions_requested.emit(next(iter(session.overview.categories)))
    yield "suggestions"
    files = workspace.files
    dialogs = {
        "export": workspace.hand_on.export,
        "add-pair": files.add_pair,
        "settings": files.settings,
    }
    for name, command in (dialogs | {"enlarged": workspace.images.enlarge}).items():
        command.trigger()
        yield name
        puppet.application.activeModalWidget().reject()
    files.preview_import([SAMPLE / "pairs.csv"])
    yield "import"
    puppet.application.activeModalWidget().tabs.bar.setCurrentIndex(1)
    yield "import-columns"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--features", default="classic")
    parser.add_argument("--only", nargs="+")
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        puppet = Puppet(Path(home), (1280, 720))
        apply_theme("dark" if arguments.dark else "light")
        for name in tour(puppet, arguments.features):
            puppet.settle()
            puppet.pause(200)
            puppet.settle()
            if name in (arguments.only or [name]):
                front = puppet.application.activeModalWidget() or puppet.window
                front.grab().save(str(arguments.folder / f"{name}.png"))
        puppet.window.close()


if __name__ == "__main__":
    main()
