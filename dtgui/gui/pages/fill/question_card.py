"""How a question looks: the picture, the proposed category, and the answers."""

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame

from dtgui.gui.session import Session
from dtgui.gui.widgets.chips import Chips
from dtgui.gui.widgets.controls import button, button_for
from dtgui.gui.widgets.images.picture import Picture
from dtgui.gui.widgets.images.tile import percent
from dtgui.gui.widgets.layout import GAP, STRETCH, column, frame, row
from dtgui.gui.widgets.text import Line, label, section
from dtgui.wording import counted
from dtgui.workflow.curation.predicting.outlook import Outlook

_SURE = 0.9
_HINT = (
    "A category’s own key answers too. Space enlarges the picture, and Undo takes an answer back."
)


class QuestionCard(QFrame):
    def __init__(
        self,
        session: Session,
        answers: Sequence[QAction],
        choose: Callable[[int], None],
        back: Callable[[], object],
    ) -> None:
        """`answers` are yes, no, none of these and skip."""
        super().__init__()
        self._session = session
        self.picture, self._text = Picture(session, "The image in question"), Line(role="small")
        self.question, self._sure = label(role="figure", wrap=True), label(role="muted")
        self._others_title, self.others = section("Or is it"), Chips()
        self.others.chosen.connect(choose)
        self.others.setEnabled(session.project.writable)
        self._answered, self.standing = Line(role="muted"), label(role="strong", wrap=True)
        yes, no, none, skip = answers
        side = frame(
            column(
                *(self.question, self._sure, 4),
                row(button_for(yes, "primary", "✓ Yes (Y)"), button_for(no, text="✗ No (N)")),
                row(button_for(none, text="None of these"), button_for(skip, text="Skip (→)")),
                *(6, self._others_title, self.others, STRETCH),
                *(self._answered, self.standing),
                row(button("Accept the sure ones…", back, "link"), STRETCH),
                spacing=6,
            )
        )
        side.setFixedWidth(290)
        picture = column((self.picture, 1), self._text, label(_HINT, "small", wrap=True), spacing=4)
        self.setLayout(row((picture, 1), side, spacing=2 * GAP, margins=(4, 4, 4, 0)))
        session.rows.arrived.connect(self._show_text)

    def show_question(self, image: int | None, candidates: Mapping[int, float], done: int) -> None:
        known = self._session.overview.categories
        listed = [(known[one], sure) for one, sure in candidates.items() if one in known]
        self.picture.show_image(image)
        self._show_text()
        self._answered.show_text(f"{counted(done, 'answer')} so far")
        for category, sure in listed[:1]:
            self.question.setText(f"Is this “{category.name}”?")
            self._sure.setText(f"{percent(sure)} likely")
        others = [(one, sure) for one, sure in listed[1:] if sure >= 0.005]
        self._others_title.setVisible(bool(others))
        self.others.show_chips(
            [
                (one.id, f"{one.name}  {percent(sure)}", one.colour, "", f"It is “{one.name}”")
                for one, sure in others
            ]
        )

    def show_outlook(self, outlook: Outlook) -> None:
        every = outlook.predictions
        sure = every.at_least(_SURE).image_count
        left = counted(every.image_count, "image")
        self.standing.setText(f"{left} left\n{sure:,} of them at least {_SURE:.0%} sure")

    def _show_text(self) -> None:
        image = self.picture.subject
        shown = self._session.rows.get(image) if isinstance(image, int) else None
        self._text.show_text(" · ".join(filter(None, (shown.name, shown.text))) if shown else "")
