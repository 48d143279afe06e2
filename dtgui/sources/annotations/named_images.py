"""Records for a file that says things of images by their names, and has no columns to choose."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from dtgui.sources.decoding import tidy
from dtgui.sources.reading import Reading
from dtgui.sources.record import Record
from dtgui.sources.tables.cells import distinct_labels
from dtgui.sources.tables.grid import SAMPLE_ROWS
from dtgui.sources.tables.images import TableImages


def annotation(name: str, source: Path, texts: Iterable[str], labels: Iterable[str]) -> Record:
    """A record that has its image's name, and not yet its file."""
    text = "\n".join(dict.fromkeys(filter(None, map(tidy, texts))))
    return Record(None, source, text, distinct_labels(dict.fromkeys(labels)), image_cell=name)


def with_images(records: Sequence[Record], path: Path, reading: Reading) -> Iterator[Record]:
    images = TableImages(path, reading)
    images.settle(record.image_cell for record in records[:SAMPLE_ROWS])
    for record in records:
        reading.pace.tick()
        image = images.find(record.image_cell, [record.split or ""])
        if isinstance(image, Path):
            yield replace(record, image=image)
        else:
            reading.skip(record.image_cell, image, path)
