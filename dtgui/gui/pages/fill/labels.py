"""Filling in the chosen label group."""

from functools import partial

from PySide6.QtCore import Signal

from dtgui.errors import DtguiError
from dtgui.gui.dialogs.prompts import ask_name
from dtgui.gui.pages.fill.accepting import Accepting
from dtgui.gui.pages.fill.naming import Naming, add_typed_categories
from dtgui.gui.pages.fill.outlook import NEEDS_METRIC, outlook_inputs, outlook_work
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import allow, button
from dtgui.workflow.curation.predicting.group_model import NothingKnown
from dtgui.workflow.curation.predicting.labeller import Labeller
from dtgui.workflow.curation.predicting.outlook import Outlook


class Labels(Accepting):
    questions_requested = Signal()

    def __init__(self, session: Session, labeller: Labeller) -> None:
        super().__init__(session, "labels", confidence=90)
        self._labeller = labeller
        self.naming = Naming(session)
        self._stack.addWidget(self.naming)
        more = button("Add categories…", self._ask_for_names)
        allow(more, session.why_no_edits)
        self._ask = button("Answer questions", self.questions_requested.emit)
        self.lay_out(self.accepting_layout(more, self._ask))

    def inputs(self) -> object:
        return outlook_inputs(self.session)

    def reload(self) -> None:
        if self.session.overview.leading is None:
            self.ask_for_training(NEEDS_METRIC)
        elif work := outlook_work(self.session, self._labeller):
            self.ask(work, self._show)
        else:
            self._abandon()
            self._stack.setCurrentWidget(self.naming)

    def failed(self, error: DtguiError) -> None:
        if isinstance(error, NothingKnown):
            go = partial(self.session.page_requested.emit, "label")
            self.explain("Some examples are needed", str(error), ("Go to Label", go))
        else:
            super().failed(error)

    def nothing_left(self) -> str:
        return "No image is left to label in this group"

    def _show(self, outlook: Outlook) -> None:
        self.predicted.show_count(self.session.overview.group_id or 0, outlook.predicted)
        allow(self._ask, "" if outlook.queue else "No image is left to ask about.")
        self.show_predictions(outlook.predictions, outlook.notes, outlook.strangers)

    def _ask_for_names(self) -> None:
        add = partial(add_typed_categories, self.session)
        ask_name(self, "Add categories", "Their names, with commas between them:", add)
