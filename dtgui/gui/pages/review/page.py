"""The Review page: the metric's topics, and lists of things that deserve a second look."""

from PySide6.QtWidgets import QWidget

from dtgui.gui.pages.review.lists import DoubtfulLabels, NearDuplicates, OddCaptions
from dtgui.gui.pages.review.topics import Topics
from dtgui.gui.session import Session
from dtgui.gui.widgets.images.inspector import Inspector
from dtgui.gui.widgets.layout import GAP, card, row
from dtgui.gui.widgets.tabs import Tabs


class ReviewPage(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.topics, self.captions = Topics(session), OddCaptions(session)
        self.labels, self.duplicates = DoubtfulLabels(session), NearDuplicates(session)
        views = {
            "Topics": self.topics,
            "Odd captions": self.captions,
            "Doubtful labels": self.labels,
            "Near-duplicates": self.duplicates,
        }
        self.tabs = Tabs("What to review", views)
        self.inspector = Inspector(session)
        self.setLayout(
            row((card(self.tabs, margins=(10, 10, 4, 8)), 1), self.inspector, spacing=GAP)
        )

    def take_focus(self) -> None:
        self.tabs.bar.setFocus()
