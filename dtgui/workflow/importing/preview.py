"""What an import would bring, in numbers and examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from dtgui.imaging.decode import ImageError, load_image
from dtgui.progress import Progress, Step
from dtgui.project.project import Project
from dtgui.sources.labels import label_key
from dtgui.sources.record import Options, Record, Scan
from dtgui.wording import counted
from dtgui.workflow.importing.batch import read_sources
from dtgui.workflow.importing.past_imports import with_past_choices

_EXAMPLES = 40
_EXAMPLE_SIZE = (152, 120)


@dataclass(frozen=True)
class Preview:
    scan: Scan
    options: Options
    summary: str
    examples: list[tuple[Record, Image.Image]]
    skipped: list[tuple[str, str]]  # name and reason


def preview_import(
    project: Project, paths: Sequence[Path], options: Options | None, progress: Progress
) -> Preview:
    options = with_past_choices(project, paths, options)
    found = read_sources(project, paths, options, progress)
    by_image: dict[Path, Record] = {}
    for record in found.records:
        if record.image and (record.image not in by_image or not by_image[record.image].text):
            by_image[record.image] = record
    pairs = [record for record in by_image.values() if record.text]
    alone = [record for record in by_image.values() if not record.text]
    spread = [*pairs[:: max(1, len(pairs) // _EXAMPLES)][:_EXAMPLES], *alone[:_EXAMPLES]]
    examples = []
    for done, record in enumerate(spread[:_EXAMPLES]):
        progress(Step("Making the preview", done, min(len(spread), _EXAMPLES)))
        examples.append((record, _example_picture(record)))
    skipped = [(one.name, one.reason) for one in found.skipped]
    return Preview(found, options, _summary(found, len(pairs), len(alone)), examples, skipped)


def _example_picture(record: Record) -> Image.Image:
    try:
        picture = load_image(record.image or b"", max(_EXAMPLE_SIZE))
    except ImageError:  # the import itself will list it with its reason
        picture = Image.new("RGB", _EXAMPLE_SIZE, "lightgrey")
    return ImageOps.pad(picture, _EXAMPLE_SIZE, color="white") if min(picture.size) > 2 else picture


def _summary(found: Scan, pairs: int, alone: int) -> str:
    texts = sum(record.image is None for record in found.records)
    names = {
        (group, name)
        for record in found.records
        for group, labels in record.labels_by_group().items()
        for name in labels
    }
    categories = len({(group, label_key(name)) for group, name in names})
    parts = (
        (pairs, counted(pairs, "image/text pair")),
        (alone, f"{counted(alone, 'image')} without text"),
        (texts, f"{counted(texts, 'text')} without an image"),
        (categories, counted(categories, "category", "categories")),
        (len(found.skipped), f"{len(found.skipped):,} skipped"),
    )
    if any(table.question for table in found.tables):
        return "A table can be read in more than one way."
    return " · ".join(words for number, words in parts if number) or "No image or text was found."
