"""Texts without an image are trained on, so a caption whose image has gone must not become one."""

from collections.abc import Mapping, Sequence
from itertools import chain

from dtgui.project.content.skipped import skipped_files
from dtgui.project.imported.source_records import records_from
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import Record, Skipped

ORPHANED = "its image is gone, and a caption alone is not trained on"


def without_orphans(
    project: Project, records: Sequence[Record], images_of: Mapping[str, list[int]]
) -> tuple[list[Record], list[Skipped]]:
    """The records less the captions that have lost their images, and the files of those."""
    with_images = {record.source for record in records if record.image}
    alone = [record for record in records if record.source not in with_images]
    if not alone:
        return list(records), []
    captioning = {source for source, images in images_of.items() if images}
    # The list of skipped files remembers them once their records are retracted.
    former = {source for _, reason, source in skipped_files(project) if reason == ORPHANED}
    stored = {record.source: storable(project.stored_path(record.source)) for record in alone}
    captions: set[str] = set()
    if any(source not in images_of and source not in former for source in stored.values()):
        gone = [source for source in captioning if not project.locate(source).exists()]
        with project.reading() as connection:  # a caption file may have moved without its image
            captions = {record.text for record in records_from(connection, gone)}
    orphans = dict.fromkeys(
        chain(
            (path for path, source in stored.items() if source in captioning or source in former),
            (record.source for record in alone if record.text.strip() in captions),
        )
    )
    kept = [record for record in records if record.source not in orphans]
    return kept, [Skipped(source.name, ORPHANED, source) for source in orphans]
