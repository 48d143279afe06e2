"""Whether all is saved, what work is under way, and which metric is active."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, frame, row
from dtgui.gui.widgets.meter import progress_bar, show_fraction
from dtgui.gui.widgets.text import Line, label, set_role
from dtgui.progress import Step
from dtgui.project.runs.run import Run

_MESSAGE_MS = 8000


class StatusLine(QFrame):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.setProperty("role", "bottom")
        self.setFixedHeight(28)
        self.saved, self.message = label(role="small"), Line()
        self.active, self.stale = Line(role="small"), label("Out of date", "caution")
        self.stale.setToolTip("Its training images, texts or labels have changed. Train again.")
        self._stage, self._bar = Line(role="small"), progress_bar("Progress of the work under way")
        self._bar.setFixedWidth(120)
        self._job = frame(
            row(self._stage, self._bar, button("Cancel", session.jobs.cancel, "link"))
        )
        parts = (self.saved, self.message, STRETCH, self._job, self.active, self.stale)
        self.setLayout(row(*parts, spacing=14, margins=(16, 1, 14, 0)))
        self._timer = QTimer(self, singleShot=True, interval=_MESSAGE_MS)
        self._timer.timeout.connect(self.message.clear)
        jobs = session.jobs
        for signal in (
            session.changed,
            session.staleness_changed,
            session.saving_changed,
            jobs.ended,
        ):
            signal.connect(self._follow)
        jobs.started.connect(self._begin)
        jobs.progressed.connect(self._show_step)
        session.informed.connect(self._inform)
        self._follow()

    def _follow(self) -> None:
        session, active = self._session, self._session.overview.active
        saved = "All changes saved" if session.project.writable else "Read-only"
        saved = "The last change was not saved" if session.last_edit_failed else saved
        self.saved.setText("Saving…" if session.unsaved else saved)
        set_role(self.saved, "problem" if session.last_edit_failed else "small")
        self.active.setText(_described(active) if active else "No active metric")
        self.stale.setVisible(active is not None and active.id in session.out_of_date)
        self._job.setVisible(session.jobs.running)

    def _begin(self) -> None:
        self._show_step(Step(self._session.jobs.title))
        self._follow()

    def _show_step(self, step: Step) -> None:
        self._stage.setText(f"{step.title}…")
        show_fraction(self._bar, step.done, step.total)

    def _inform(self, message: str) -> None:
        self.message.show_text(message)
        self._timer.start()


def _described(run: Run) -> str:
    return f"{run.name}: {run.description}" if run.named else run.description
