"""Images that the metric proposes for a category, with their confidence, a page at a time."""

from collections.abc import Callable, Sequence
from functools import partial

from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import Entry, action, allow, button_for, icon_button
from dtgui.gui.widgets.images.grid import ImageGrid
from dtgui.gui.widgets.images.tile import Caption, percent
from dtgui.gui.widgets.layout import STRETCH, column, row
from dtgui.gui.widgets.panel import Panel
from dtgui.gui.widgets.text import Line, label
from dtgui.project.content.edits import accept_suggestions, reject_suggestions, remove_label
from dtgui.project.content.images import ImageRow
from dtgui.workflow.curation.predicting.groups import Predictor
from dtgui.workflow.curation.suggestions import decisions, suggest
from dtgui.workflow.index.vector_index import Hit

PAGE = 20
_NOTE = (
    "Enter accepts and Backspace rejects. Accepted labels are recorded as suggested, since they "
    "favour the metric; Evaluate says how many there are."
)


class Suggestions(Panel):
    """A page keeps its order while it is being judged, so that no key meets an unseen image."""

    def __init__(self, session: Session, back: Callable[[], None]) -> None:
        super().__init__(session)
        self._back, self._category, self._page = back, 0, 0
        self._predictor = Predictor(session.indexes)
        self._decided: dict[int, bool] = {}
        self._confidences: dict[int, float] = {}
        self.grid = ImageGrid(session, "Suggested images")
        self.grid.set_shape(5, PAGE // 5)  # all in sight, as one click can accept them all
        self.grid.opens_compare = False
        self.grid.caption = self._caption
        self.heading = Line(role="title")
        self.accept = action(self, "&Accept the suggestion", partial(self._judge_selected, True))
        self.reject = action(
            self, "Re&ject the suggestion", partial(self._judge_selected, False), "Backspace"
        )
        self.accept_rest = action(
            self, "Accept the rest", partial(self._judge_rest, True), "Ctrl+Return"
        )
        self.reject_rest = action(
            self, "Reject the rest", partial(self._judge_rest, False), "Ctrl+Backspace"
        )
        self.more = action(self, "Next page", self._turn_page, "Ctrl+Right")
        self._commands = (self.accept, self.reject, self.accept_rest, self.reject_rest, self.more)
        self.entries: list[Entry] = list(self._commands)
        self.grid.opened.connect(self.accept.trigger)
        top = row(
            icon_button("back", "Back to the images", back), (self.heading, 1), margins=(0, 2, 0, 0)
        )
        buttons = row(
            *(button_for(self.accept, text="✓ Accept"), button_for(self.reject, text="✗ Reject")),
            *(
                STRETCH,
                button_for(self.more, image="forward"),
                button_for(self.reject_rest, "link"),
            ),
            button_for(self.accept_rest, "primary"),
            spacing=4,
            margins=(6, 0, 8, 2),
        )
        note = row(label(_NOTE, "small", wrap=True), margins=(6, 0, 6, 0))
        self.lay_out(column(top, note, (self.grid, 1), buttons))
        session.changed.connect(self._read_decisions)
        self.allow_commands()

    def start(self, category: int) -> None:
        self._category = self.grid.suggested_for = category
        self._turn_page()

    def inputs(self) -> object:
        overview = self.session.overview
        return (self._page, overview.leading, self._category in overview.categories)

    def reload(self) -> None:
        session, category, metric = self.session, self._category, self.session.overview.leading
        self.grid.show_images([])
        if category not in session.overview.categories:
            self._back()
        elif metric is None:
            self.ask_for_training("Suggestions are the images most like your examples.")
        else:
            name = session.overview.categories[category].name
            self.heading.show_text(f"Are these “{name}”? Suggested by {metric.title}")
            self.ask(
                partial(suggest, self._predictor, metric, category, PAGE, session.scope), self._show
            )

    def allow_commands(self) -> None:
        for command in self._commands:
            allow(command, "" if self.isVisible() else "Ask for a category’s suggestions first.")

    def _show(self, hits: list[Hit]) -> None:
        self._decided, self._confidences = {}, dict(hits)
        self.grid.show_images([hit.id for hit in hits])
        self.grid.go_to(0)
        self.grid.setFocus()
        if not hits:
            detail = "No other image seems to belong to this category."
            self.explain("No more suggestions", detail, ("Back to the images", self._back))

    def _caption(self, position: int, image: ImageRow) -> Caption:
        decision = self._decided.get(image.id)
        sure = percent(self._confidences.get(image.id))
        return Caption(sure, decision, title="Rejected" if decision is False else "")

    def _judge_selected(self, accepted: bool) -> None:
        self._judge(self.grid.selected_ids(), accepted)
        self.grid.go_to(self.grid.currentIndex().row() + 1)

    def _judge_rest(self, accepted: bool) -> None:
        self._judge([image for image in self.grid.ids if image not in self._decided], accepted)
        self._turn_page()

    def _judge(self, ids: Sequence[int], accepted: bool) -> None:
        if taken_back := [image for image in ids if self._decided.get(image) and not accepted]:
            self.session.edit(remove_label, taken_back, self._category)
        if ids:
            self.session.edit(
                accept_suggestions if accepted else reject_suggestions, ids, self._category
            )
        self._decided |= dict.fromkeys(ids, accepted)
        self.grid.repaint_soon()

    def _turn_page(self) -> None:
        self.grid.show_images([])
        self.session.after_edits(self._load_next_page)

    def _load_next_page(self) -> None:
        self._page += 1
        self.catch_up()

    def _read_decisions(self) -> None:
        """Undo, or a category's own key, can decide too."""
        project, category, ids = self.session.project, self._category, self.grid.ids

        def take(decided: dict[int, bool]) -> None:
            if not self.session.saving:
                self._decided = decided
                self.grid.repaint_soon()

        if ids and not self.session.saving:
            self.session.reads.submit(Task(lambda _: decisions(project, category, ids), take), self)
