"""Adding one pair by hand, and starting a project from the sample."""

import shutil
from pathlib import Path

from dtgui.bundled import SAMPLE
from dtgui.errors import DtguiError
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import find_copies, store_pictures
from dtgui.project.content.edits import write_text
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import add_files, mark_missing, update_files
from dtgui.project.content.split import settle_sides
from dtgui.project.imported.deriving import derive
from dtgui.project.imported.source_records import BY_HAND, SourceRecord, put_record
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.workflow.importing.batch import import_sources
from dtgui.workflow.importing.files.file_status import probe_files
from dtgui.workflow.importing.files.matching import match_files
from dtgui.workflow.importing.report import ImportReport


def add_pair(project: Project, image: Path, text: str, progress: Progress = silent) -> int:
    """Returns the image's id. An image that is already in the project gets the new text."""
    path = project.stored_path(image.absolute())
    if path != storable(path):
        raise DtguiError(f"Cannot use {storable(image.name)}: its path is not valid Unicode.")
    probes, failures = probe_files(project, {path: image}, progress)
    if failures:
        raise DtguiError(f"Cannot use {image.name}: {failures[path]}.")
    pictures = find_copies(project, probes.values(), progress)
    with project.editing(f"Add {image.name}") as edit:
        matches = match_files(project, probes, lambda _: False)
        store_pictures(edit, pictures)
        update_files(edit, matches.files, probes, by_import=False)
        mark_missing(edit, matches.displaced)
        known = matches.files.get(path)
        added = known.id if known else add_files(edit, probes, progress)[path]
        put_record(edit, SourceRecord(added, BY_HAND))
        edit.execute("UPDATE images SET removed = 0 WHERE id = ?", (added,))
        derive(edit, [added])
        if text.strip():
            write_text(edit, added, text)
        derive_families(edit, progress)
        settle_sides(edit)
    return added


def add_sample(project: Project, progress: Progress = silent) -> ImportReport:
    """Copy the sample into the project, which then outlives this installation of dtgui."""
    project.require_writable()
    copy = project.folder / "sample"
    if not copy.exists():
        _copy_sample(project, copy, progress)
    elif not (copy / "CREDITS").exists():
        raise DtguiError(f"{copy} is in the way of the sample. Choose another folder.")
    return import_sources(project, [copy / "pairs.csv"], progress=progress)


def _copy_sample(project: Project, copy: Path, progress: Progress) -> None:
    def copy_file(source: str, target: str) -> None:
        progress(Step("Copying the sample"))
        shutil.copyfile(source, target)

    # By way of the cache, so that a run that is stopped leaves no half of a sample.
    partial = project.cache / "sample"
    try:
        shutil.copytree(SAMPLE, partial, copy_function=copy_file, dirs_exist_ok=True)
        partial.rename(copy)
    except OSError as error:
        raise DtguiError(f"Cannot copy the sample to {copy}. Is the disk full?") from error
