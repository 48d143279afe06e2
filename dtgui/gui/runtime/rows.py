"""The rows of the images on screen, fetched as they are painted."""

from PySide6.QtCore import QObject, QTimer, Signal

from dtgui.gui.runtime.worker import Task, Worker
from dtgui.project.content.listing.images import ImageRow, image_rows
from dtgui.project.project import Project

_MOST_KEPT = 5000


class Rows(QObject):
    arrived = Signal()

    def __init__(self, project: Project, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._project, self._worker = project, worker
        self._rows: dict[int, ImageRow] = {}
        self._asked: set[int] = set()  # since the last edit
        self._wanted: list[int] = []
        self._timer = QTimer(self, singleShot=True, interval=0)
        self._timer.timeout.connect(self._fetch)

    @property
    def waiting(self) -> bool:
        return bool(self._wanted)

    def get(self, image: int) -> ImageRow | None:
        """The row as last read, if it was. `arrived` tells when to ask again."""
        if image not in self._asked:
            self._asked.add(image)
            self._wanted.append(image)
            self._timer.start()
        return self._rows.get(image)

    def expire(self) -> None:
        """Old rows are still given out until the new ones come, so that nothing flickers."""
        self._asked.clear()
        self.arrived.emit()

    def stop(self) -> None:
        self._timer.stop()

    def _fetch(self) -> None:
        ids, self._wanted = self._wanted, []

        def read(_: object) -> dict[int, ImageRow | None]:
            return dict.fromkeys(ids) | {row.id: row for row in image_rows(self._project, ids)}

        self._worker.submit(Task(read, self._take))

    def _take(self, rows: dict[int, ImageRow | None]) -> None:
        for image, row in rows.items():
            self._rows.pop(image, None)
            if row is not None:
                self._rows[image] = row
        for image in list(self._rows)[:-_MOST_KEPT]:
            del self._rows[image]
            self._asked.discard(image)
        self.arrived.emit()
