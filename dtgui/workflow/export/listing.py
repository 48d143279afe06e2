"""A project's content as the records that an import would give."""

from collections.abc import Iterator

from dtgui.progress import Progress, Step, silent
from dtgui.project.content.categories import list_categories
from dtgui.project.content.images import Filter, filtered_ids, image_rows, lone_texts, page_sharers
from dtgui.project.project import Project
from dtgui.sources.record import Record


def project_records(project: Project, progress: Progress = silent) -> Iterator[Record]:
    """The images in the order of their import, and then the texts that have none."""
    names = {category.id: category.name for category in list_categories(project)}
    ids, sharers = sorted(filtered_ids(project, Filter())), page_sharers(project)
    for done, row in enumerate(image_rows(project, ids)):
        if done % 500 == 0:
            progress(Step("Listing images", done, len(ids)))
        image = project.locate(row.path)
        yield Record(
            image,
            image,
            row.text,
            tuple(sorted(names[category] for category in row.categories)),
            "test" if row.held_out else "train",
            row.page,
            row.id in sharers,
            tuple(sorted(names[category] for category in row.suggested)),
        )
    for text, source in lone_texts(project):
        yield Record(None, project.locate(source), text)
