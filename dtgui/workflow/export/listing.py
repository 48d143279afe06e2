"""A project's content as the records that an import would give."""

import json
from collections.abc import Iterator, Sequence

from dtgui.progress import Progress, Step, silent
from dtgui.project.content.labels.categories import list_categories
from dtgui.project.content.labels.label_groups import list_groups
from dtgui.project.content.listing.images import Filter, filtered_ids, lone_texts, page_sharers
from dtgui.project.project import Project
from dtgui.project.sql import IN_IDS, id_list
from dtgui.sources.record import DEFAULT_GROUP, LabelOrigin, Record

_ROWS_AT_ONCE = 2000
_ROWS = f"""
SELECT id, path, text, held_out, page, image_cell,
    (SELECT json_group_array(json_array(category, origin, confidence))
        FROM labels WHERE image = id),
    (SELECT json_group_object(name, value) FROM column_values WHERE image = id)
FROM images WHERE id {IN_IDS}
"""


def project_records(project: Project, progress: Progress = silent) -> Iterator[Record]:
    """The images in the order of their import, and then the texts that have none."""
    yield from image_records(project, sorted(filtered_ids(project, Filter())), progress)
    for text, source in lone_texts(project):
        yield Record(None, project.locate(source), text)


def image_records(
    project: Project, ids: Sequence[int], progress: Progress = silent
) -> Iterator[Record]:
    """A record for each of these images, in their order. It names every group, even if empty."""
    groups = {group.id: group.name for group in list_groups(project)}
    names = {one.id: (groups[one.group], one.name) for one in list_categories(project)}
    sharers = page_sharers(project)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        progress(Step("Listing images", start, len(ids)))
        chunk = ids[start : start + _ROWS_AT_ONCE]
        with project.reading() as connection:
            rows = {row[0]: row for row in connection.execute(_ROWS, (id_list(chunk),))}
        for image, path, text, held_out, page, cell, labels, columns in filter(
            None, map(rows.get, chunk)
        ):
            origins = {
                names[category]: LabelOrigin(*origin)
                for category, *origin in json.loads(labels)
                if category in names  # another program may be adding some
            }
            named = {
                group: tuple(sorted(name for owner, name in origins if owner == group))
                for group in groups.values()
            }
            place = project.locate(path)
            yield Record(
                place,
                place,
                text,
                named.pop(DEFAULT_GROUP, ()),
                "test" if held_out else "train",
                page,
                image in sharers,
                groups=named,
                columns=json.loads(columns),
                image_cell=cell,
                origins=origins,
            )
