"""The Fill in page: predicted labels and keywords, questions about the rest, and clusters."""

from functools import partial

from PySide6.QtWidgets import QWidget

from dtgui.gui.pages.fill.clusters import Clusters, Topics
from dtgui.gui.pages.fill.labels import Keywords, Labels, PredictedCommands
from dtgui.gui.pages.fill.questions import Questions
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, Tabs, action
from dtgui.gui.widgets.layout import card, row
from dtgui.workflow.curation.predicting.labeller import Labeller


class FillPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, labeller = session, Labeller(session.indexes)
        self.labels, self.questions = Labels(session, labeller), Questions(session, labeller)
        self.keywords, self.clusters = Keywords(session, labeller), Clusters(session, labeller)
        self.topics = Topics(session)
        self._views: dict[str, QWidget] = {
            "Labels": self.labels,
            "Questions": self.questions,
            "Keywords": self.keywords,
            "Clusters": self.clusters,
            "Advanced": self.topics,
        }
        self.tabs = Tabs("What to fill in", self._views)
        self.tabs.bar.setTabToolTip(4, "The paper’s latent topics")
        self.tabs.bar.tabBarClicked.connect(self._tab_clicked)
        self.setLayout(row(card(self.tabs, margins=(10, 10, 10, 8))))
        self.labels.questions_requested.connect(partial(self._open, self.questions))
        self.labels.naming.clusters_requested.connect(partial(self._open, self.clusters))
        for view in (self.questions, self.clusters):
            view.labels_requested.connect(partial(self._open, self.labels))
        predicted = PredictedCommands(session, self)
        self.entries: list[Entry] = [
            action(self, "Fill in &labels", partial(self._open, self.labels), "F6"),
            action(self, "Answer &questions", partial(self._open, self.questions), "F7"),
            action(self, "Propose &keywords", partial(self._open, self.keywords), "F8"),
            action(self, "Find &clusters", partial(self._open, self.clusters), "F9"),
            *(None, *self.labels.entries, *self.keywords.entries, *self.clusters.entries),
            *(None, *self.questions.entries, None, *predicted.entries),
        ]

    def take_focus(self) -> None:
        if self.questions.isVisible():
            self.questions.setFocus()
        elif self.labels.naming.isVisible():
            self.labels.naming.setFocus()
        else:
            self.tabs.bar.setFocus()

    def _open(self, view: QWidget) -> None:
        self.tabs.show_view(view)
        self._session.page_requested.emit("fill")

    def _tab_clicked(self, position: int) -> None:
        if position >= 0:
            self._open([*self._views.values()][position])
