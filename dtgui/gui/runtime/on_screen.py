"""The thumbnails and rows of the images on screen, fetched as they are painted."""

from collections import OrderedDict

from PIL import Image
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QImage

from dtgui.crash_log import log_exception
from dtgui.gui.runtime.worker import Task, Worker
from dtgui.imaging.decode import ImageError
from dtgui.project.cache.thumbnails import thumbnail
from dtgui.project.content.images import ImageRow, image_rows
from dtgui.project.project import Project

_SIDES = (96, 192, 384, 1024, 2560)
_MOST_BYTES = 96 * 2**20
_MOST_WAITING = 600  # more than a screen holds; older requests have scrolled away
_SMALL_AT_ONCE = 6

_Key = tuple[str, int]

_MOST_KEPT = 5000


def to_qimage(picture: Image.Image) -> QImage:
    pixels = picture.tobytes("raw", "BGRX")
    image = QImage(pixels, picture.width, picture.height, QImage.Format.Format_ARGB32)
    return image.convertToFormat(QImage.Format.Format_RGB32)  # a copy, which outlives `pixels`


class Thumbnails(QObject):
    arrived = Signal()

    def __init__(self, project: Project, worker: Worker, parent: QObject) -> None:
        super().__init__(parent)
        self._project, self._worker = project, worker
        self._images: OrderedDict[_Key, QImage] = OrderedDict()
        self._bytes = 0
        self._waiting: OrderedDict[_Key, str] = OrderedDict()
        self._loading: dict[_Key, str] = {}

    def get(self, row: ImageRow, pixels: float) -> QImage | None:
        """The best there is so far; a null image if the file cannot be read."""
        key = (row.hash, next((side for side in _SIDES if side >= pixels), _SIDES[-1]))
        if key in self._images:
            self._images.move_to_end(key)
            return self._images[key]
        if key not in self._loading:
            # Another picture may lie where a missing one was, so only the cache can show that.
            self._waiting[key] = "" if row.missing else row.path
            self._waiting.move_to_end(key)
            if len(self._waiting) > _MOST_WAITING:
                self._waiting.popitem(last=False)
            self._load_next()
        others = ((row.hash, side) for side in reversed(_SIDES))
        return next((self._images[other] for other in others if other in self._images), None)

    def forget(self, failures_only: bool = True) -> None:
        for key in [key for key, one in self._images.items() if one.isNull() or not failures_only]:
            self._bytes -= self._images.pop(key).sizeInBytes()

    def _load_next(self) -> None:
        if self._loading or not self._waiting:
            return
        count = min(_SMALL_AT_ONCE, len(self._waiting))
        batch = self._loading = dict(self._waiting.popitem() for _ in range(count))
        work = Task(
            lambda _: {key: self._decode(key, path) for key, path in batch.items()}, self._take
        )
        self._worker.submit(work)

    def _decode(self, key: _Key, path: str) -> QImage:
        try:
            return to_qimage(thumbnail(self._project, path, *key))
        except (ImageError, OSError, MemoryError):
            return QImage()
        except Exception as fault:  # a decoder's own, on one odd file: the others must still show
            log_exception(fault)
            return QImage()

    def _take(self, images: dict[_Key, QImage]) -> None:
        self._images.update(images)
        self._bytes += sum(image.sizeInBytes() for image in images.values())
        while self._bytes > _MOST_BYTES:
            self._bytes -= self._images.popitem(last=False)[1].sizeInBytes()
        self._loading = {}
        self._load_next()
        self.arrived.emit()


# The rows of the images on screen, fetched as they are painted.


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
