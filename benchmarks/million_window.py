"""The steps of million.py that work the real window."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

from costs import Meter
from made_up_collection import PLACE_WORDS, THING_WORDS, vectors_beside
from puppet import Puppet
from PySide6.QtCore import Qt, SignalInstance

from dtgui.project.content.conditions import Label
from dtgui.project.content.scope import Order, Scope
from dtgui.project.project import Project

EDITS, SEARCHES = 9, 3


class Visit:
    def __init__(self, puppet: Puppet, folder: Path) -> None:
        self.puppet, self.seconds = puppet, defaultdict(list)
        with puppet.timing("opening"):
            puppet.window.projects.resume(folder)
            puppet.wait_for_first_picture()
            self.seconds["opening"].append(time.process_time())
        self.seconds["opening, at rest"].append(time.process_time())
        self.workspace, self.session = puppet.workspace, puppet.workspace.session
        self.browser = self.workspace.label.browser

    def time(self, name: str, act: Callable[[], object], shown: SignalInstance) -> None:
        """The CPU time of all threads: until the signal, and until every worker is at rest."""

        def note(*_: object) -> None:
            self.seconds[name].append(time.process_time() - started)

        shown.connect(note, Qt.ConnectionType.SingleShotConnection)
        started = time.process_time()
        with self.puppet.timing(name):
            act()
        self.seconds[f"{name}, at rest"].append(time.process_time() - started)

    def scroll(self) -> None:
        with self.puppet.timing("scrolling"):
            self.puppet.scroll_through(self.browser.grid, 100)

    def filter(self) -> None:
        category = next(iter(self.session.overview.categories.values()))
        filters = {
            "category": Scope().narrowed(Label(category.group, (category.id,))),
            "unlabelled": Scope("unlabelled"),
        }
        for name, chosen in 3 * [*filters.items(), ("all", Scope())]:
            self.time(
                f"filter: {name}",
                lambda chosen=chosen: self.session.set_scope(chosen),
                self.browser.listed.listed,
            )

        for order in 3 * [Order("side"), Order("name")]:
            sort = partial(self.session.set_order, order)
            self.time(f"order: {order.by}", sort, self.browser.listed.listed)

    def edit(self) -> None:
        """Training images, whose new captions put the run out of date. All is undone afterwards."""
        session, inspector = self.session, self.workspace.label.inspector
        session.set_scope(replace(session.scope, show="training"))
        self.puppet.settle()
        for position in range(EDITS):
            self.browser.grid.go_to(position)
            self.puppet.settle()
            self.time("label", inspector.chips.chips[0].click, session.rows.arrived)
            inspector.editor.insertPlainText("Another ")
            self.time("caption", inspector.editor.save, session.rows.arrived)
        for _ in range(2 * EDITS):
            self.workspace.history.undo.trigger()
            self.puppet.settle()
        session.set_scope(Scope())
        self.puppet.settle()

    def search(self) -> None:
        workspace, answered = self.workspace, self.workspace.label.words.results.answered
        for name, word in 3 * [("word", PLACE_WORDS[0]), ("rare word", THING_WORDS[-1])]:
            self.time(f"filter: {name}", partial(self.session.words_requested.emit, word), answered)
        for word in THING_WORDS[:SEARCHES]:
            self.time("words", lambda word=word: self.session.words_requested.emit(word), answered)
        self.session.scope_requested.emit(Scope())
        workspace.show_page("compare")
        for _ in range(SEARCHES):
            self.puppet.settle()
            self.time("compare", workspace.compare.random.trigger, workspace.compare.asked)
        workspace.show_page("label")

    def label_all(self) -> None:
        with self.puppet.timing("labelling all"):
            self.browser.grid.selectAll()
            self.puppet.settle()
            self.workspace.label.inspector.chips.chips[0].click()
            self.puppet.settle()
            self.workspace.history.undo.trigger()

    def survey(self) -> None:
        with self.puppet.timing("evaluation"):
            self.workspace.show_page("evaluate")
        with self.puppet.timing("map"):
            self.workspace.show_page("map")
            self.puppet.settle()
            self.workspace.map.canvas.selectAll()
            for _ in range(20):
                self.workspace.map.canvas.zoom(1.25)
                self.puppet.pause(60)
        self.workspace.show_page("label")


def window(meter: Meter, folder: Path, table: Path) -> None:
    with _watched_window(meter) as puppet:
        visit = Visit(puppet, folder)
        for act in (visit.scroll, visit.filter, visit.edit, visit.search):
            act()
    meter.parts |= {name: median(seconds) for name, seconds in visit.seconds.items()}


def window_on_all(meter: Meter, folder: Path, table: Path) -> None:
    """The work that takes in every image at once."""
    with _watched_window(meter) as puppet:
        visit = Visit(puppet, folder)
        visit.label_all()
        visit.survey()


def window_building(meter: Meter, folder: Path, table: Path) -> None:
    """Import and training once more, in a project of its own, for their stalls."""
    with tempfile.TemporaryDirectory(dir=folder.parent) as new, _watched_window(meter) as puppet:
        Project(new, "create").close()
        puppet.window.projects.open_project(Path(new))
        puppet.settle()
        with puppet.timing("import"):
            puppet.window.projects.take([table])
            puppet.settle()
            puppet.application.activeModalWidget().confirm.click()
        train = puppet.workspace.train
        train.form.choose(str(vectors_beside(table)), None)
        with puppet.timing("training"):
            train.start.trigger()
        meter.remark = f"{puppet.workspace.session.overview.active.pairs:,} pairs in the window"


@contextmanager
def _watched_window(meter: Meter) -> Iterator[Puppet]:
    with tempfile.TemporaryDirectory() as home:
        yield (puppet := Puppet(Path(home)))
        puppet.window.close()
    meter.parts |= {f"stall: {name}": seconds for name, seconds in puppet.stalls.items()}
    meter.stall = max(seconds for name, seconds in puppet.stalls.items() if name != "opening")
