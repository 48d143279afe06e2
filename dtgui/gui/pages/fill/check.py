"""Check: sheets of random labels, in which a person marks the wrong ones."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent

from dtgui.gui.pages.fill.labels import NEEDS_METRIC
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button, button_for
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line
from dtgui.progress import Progress
from dtgui.project.content.images import ImageRow
from dtgui.project.content.predictions import Prediction, Sample, Verdict, store_checks
from dtgui.sources.record import LEVELS
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.curation.predicting.requests import PredictionRequest

COLUMNS, ROWS, SHEETS = 6, 4, 4
_HINT = "Drawn at random, so that they stand for the rest. Enter marks one too; Space enlarges it."


class CheckSheet(Panel):
    """No confidence shows, as that would sway the verdict. A sheet stays until it is handed in."""

    finished = Signal()

    def __init__(self, session: Session, predictor: Predictor) -> None:
        super().__init__(session)
        self._predictor, self.keywords = predictor, False
        self.sheet: list[Prediction] = []
        self.wrong: set[int] = set()  # positions in the sheet
        self._colours: dict[str, str] = {}
        self._sample: Sample | None = None
        self._checked = 0
        self.heading, self.standing = Line(role="title"), Line(role="muted")
        self.grid = ImageGrid(session, "Labels to check")
        self.grid.set_shape(COLUMNS, ROWS)
        self.grid.opens_compare = self.grid.opens_on_double_click = False
        self.grid.caption = self._caption
        for signal in (self.grid.clicked, self.grid.doubleClicked, self.grid.opened):
            signal.connect(self._toggle)
        self.hand_in = action(self, "The rest are &right", self._hand_in, "Shift+Return")
        self.entries: list[Entry] = [self.hand_in]
        hint = Line(role="small")
        hint.show_text(_HINT)
        stop = button("Stop checking", self.finished.emit, "link")
        top = row(
            (self.heading, 1), stop, button_for(self.hand_in, "primary"), margins=(6, 2, 0, 0)
        )
        below = row((hint, 1), self.standing, margins=(6, 0, 6, 0))
        self.lay_out(column(top, (self.grid, 1), below, spacing=6))
        self.allow_commands()

    def inputs(self) -> object:
        session, overview = self.session, self.session.overview
        names = [one.name for one in overview.categories.values()]
        checks = session.project.history.revisions["checks"]
        return overview.leading, overview.group, names, session.scope, self.keywords, checks

    def reload(self) -> None:
        session, keywords, scope = self.session, self.keywords, self.session.scope
        run, group = session.overview.leading, session.overview.group

        def work(progress: Progress) -> tuple[Sample, int]:
            assert run is not None
            if keywords or group is None:
                request = PredictionRequest(keywords=True)
            else:
                request = PredictionRequest(group.name)
            proposer = request.proposer(self._predictor, run, progress)
            sample = proposer.draw(scope, COLUMNS * ROWS, seed=proposer.checked.nnz)
            return sample, proposer.count_checks(scope)

        self.sheet = []
        self.allow_commands()
        if run is None:
            self.ask_for_training(NEEDS_METRIC)
        elif keywords or session.overview.categories:
            self.ask(work, lambda answer: self._show(*answer))
        else:
            go = ("Name them", self.finished.emit)
            self.explain("No categories yet", "There is nothing to check without them.", go)

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous() and not self.wrong:
            self._loaded_for = None  # the labels may change meanwhile
        super().hideEvent(event)

    def _show(self, sample: Sample, checked: int) -> None:
        self._sample, self._checked, self.wrong = sample, checked, set()
        self.sheet = sheet = sample.labels
        self._colours = {one.name: one.colour for one in self.session.overview.categories.values()}
        number = checked // (COLUMNS * ROWS) + 1
        place = f"Sheet {number} of {SHEETS}" if number <= SHEETS else f"Sheet {number}"
        self.heading.show_text(f"{place}: click each image whose label is wrong")
        self.grid.show_images([one.image for one in sheet], "to check")
        self.grid.setFocus()
        self.allow_commands()
        if not sheet:
            go = ("Back", self.finished.emit)
            self.explain("Nothing to check", "Each of these images has a confirmed label.", go)

    def _caption(self, position: int, image: ImageRow) -> Caption:
        if position >= len(self.sheet):
            return Caption(title=" ")
        label = self.sheet[position].label
        if position in self.wrong:
            return Caption(title=f"Not {label.rpartition(LEVELS)[2]}", right=False)
        return Caption(title=label.rpartition(LEVELS)[2], colour=self._colours.get(label, ""))

    def _toggle(self) -> None:
        if 0 <= (position := self.grid.currentIndex().row()) < len(self.sheet):
            self.wrong ^= {position}
            self.grid.repaint_soon()
            self.allow_commands()

    def allow_commands(self) -> None:
        ready = self.isVisible() and self.sheet
        allow(self.hand_in, self.session.why_no_edits or ("" if ready else "Open a sheet first."))
        so_far = f" · {counted(self._checked, 'check')} so far" if self._checked else ""
        self.standing.show_text(f"{len(self.wrong)} of {len(self.sheet)} marked wrong{so_far}")

    def _hand_in(self) -> None:
        assert self._sample is not None
        verdicts = [
            Verdict(one.image, one.label, at not in self.wrong) for at, one in enumerate(self.sheet)
        ]
        enough = self._checked + len(verdicts) >= SHEETS * COLUMNS * ROWS
        self.sheet, self.wrong, self._loaded_for = [], set(), None
        self.allow_commands()
        self.session.edit(store_checks, self._sample.target, verdicts, [self._sample])
        if enough or len(verdicts) < COLUMNS * ROWS:
            self.finished.emit()
