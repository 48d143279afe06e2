"""The Fill in page: predicted labels and keywords, their checks, questions, and clusters."""

from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from dtgui.errors import DtguiError
from dtgui.gui.pages.fill.check import CheckSheet
from dtgui.gui.pages.fill.clusters import Clusters, Topics
from dtgui.gui.pages.fill.labels import Keywords, Labels, PredictedCommands
from dtgui.gui.pages.fill.questions import Questions
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, Tabs, action
from dtgui.gui.widgets.layout import card, row
from dtgui.gui.widgets.panel import Remedy
from dtgui.project.content.scope import Scope
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.curation.predicting.proposals import Predictions
from dtgui.workflow.curation.predicting.requests import PredictionRequest, label_as_before

_MOST_OFFERED = 3


class FillPage(QWidget):
    obeys_scope = True

    def __init__(self, session: Session, write_sidecars: QAction) -> None:
        super().__init__()
        self._write_sidecars = write_sidecars
        self._session, predictor = session, Predictor(session.indexes)
        self.labels, self.questions = Labels(session, predictor), Questions(session, predictor)
        self.keywords, self.clusters = Keywords(session, predictor), Clusters(session, predictor)
        self.check, self.topics = CheckSheet(session, predictor), Topics(session)
        self._views: dict[str, QWidget] = {
            "Labels": self.labels,
            "Check": self.check,
            "Questions": self.questions,
            "Keywords": self.keywords,
            "Clusters": self.clusters,
            "Advanced": self.topics,
        }
        self.tabs = Tabs("What to fill in", self._views)
        self.tabs.bar.setTabToolTip(5, "The paper’s latent topics")
        self.tabs.bar.tabBarClicked.connect(self._tab_clicked)
        self.setLayout(row(card(self.tabs, margins=(10, 10, 10, 8))))
        self.labels.questions_requested.connect(partial(self._open, self.questions))
        self.labels.naming.clusters_requested.connect(partial(self._open, self.clusters))
        for view in (self.questions, self.clusters):
            view.labels_requested.connect(partial(self._open, self.labels))
        self.labels.check_requested.connect(self._check)
        self.keywords.check_requested.connect(partial(self._check, keywords=True))
        self.check.finished.connect(
            lambda: self._open(self.keywords if self.check.keywords else self.labels)
        )
        session.labelling_requested.connect(self._label_as_before)
        predicted = PredictedCommands(session, self)
        self.entries: list[Entry] = [
            action(self, "Fill in &labels", partial(self._open, self.labels), "F6"),
            action(self, "C&heck a sheet of labels", self._check, "Shift+F6"),
            action(self, "Answer &questions", partial(self._open, self.questions), "F7"),
            action(self, "Propose &keywords", partial(self._open, self.keywords), "F8"),
            action(self, "Find &clusters", partial(self._open, self.clusters), "F9"),
            action(self, "Label as &before", lambda: self._label_as_before(session.scope)),
            *(None, *self.check.entries),
            *(None, *self.labels.entries, *self.keywords.entries, *self.clusters.entries),
            *(None, *self.questions.entries, None, *predicted.entries),
        ]

    def take_focus(self) -> None:
        if self.questions.isVisible():
            self.questions.setFocus()
        elif self.check.isVisible():
            self.check.grid.setFocus()
        elif self.labels.naming.isVisible():
            self.labels.naming.setFocus()
        else:
            self.tabs.bar.setFocus()

    def _open(self, view: QWidget) -> None:
        self.tabs.show_view(view)
        self._session.page_requested.emit("fill")

    def _check(self, keywords: bool = False) -> None:
        self.check.keywords = keywords
        self._open(self.check)
        self.check.catch_up()

    def _label_as_before(self, scope: Scope) -> None:
        session, run = self._session, self._session.overview.leading
        if run is None or session.why_no_jobs:
            why_not = session.why_no_jobs or "Fill in has not been used yet."
            session.refused.emit(DtguiError(f"Nothing was labelled. {why_not}"))
            return
        work = partial(label_as_before, session.indexes, run, PredictionRequest(scope=scope))
        session.jobs.start("Labelling", work, partial(self._labelled, scope))

    def _labelled(self, scope: Scope, found: list[Predictions]) -> None:
        session = self._session

        def check(name: str) -> None:
            for group in session.overview.groups:
                if group.name == name:
                    session.choose_group(group.id)
            session.set_scope(scope)
            self._check()

        if not found:
            session.informed.emit("No label was as sure as those that you accepted before.")
            return
        parts = (f"{counted(one.image_count, 'image')} in “{one.target.group}”" for one in found)
        names = [one.target.group for one in found[:_MOST_OFFERED]]
        offers: list[Remedy] = [(f"Check “{name}”", partial(check, name)) for name in names]
        offers.append(("Write sidecars…", self._write_sidecars.trigger))
        session.offered.emit(f"Labelled {', '.join(parts)}.", offers)

    def _tab_clicked(self, position: int) -> None:
        if position >= 0:
            self.check.keywords = False
            self._open([*self._views.values()][position])
