"""Importing: read the sources, look at the new files, and save all of it as one step."""

import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PIL import Image, ImageOps

from dtgui.bundled import SAMPLE
from dtgui.errors import DtguiError, warn
from dtgui.imaging.decode import ImageError, load_image
from dtgui.long_paths import expand_home
from dtgui.progress import Progress, Step, silent
from dtgui.project.content.copies import store_pictures
from dtgui.project.content.edits import write_text
from dtgui.project.content.families import derive_families
from dtgui.project.content.files import MEDIA, add_files, mark_missing, update_files
from dtgui.project.content.split import settle_sides
from dtgui.project.imported import derive, note_added_by_hand
from dtgui.project.project import Project
from dtgui.project.sql import storable
from dtgui.sources.record import EncodingGuess, Options, Record, Remembered, Scan, label_key
from dtgui.sources.scan import scan
from dtgui.wording import counted
from dtgui.workflow.importing.matching import match_files, probe_files
from dtgui.workflow.importing.media import discard_unpacked, unpack_folder
from dtgui.workflow.importing.metric_files import add_metric, is_metric_file, read_metric
from dtgui.workflow.importing.past_imports import (
    changes_columns,
    past_imports,
    was_deleted,
    with_past_choices,
)
from dtgui.workflow.importing.plan import ImportPlan, require_clear
from dtgui.workflow.importing.report import ImportReport
from dtgui.workflow.importing.saving import Approve, save_import

_EXAMPLES = 40
_EXAMPLE_SIZE = (152, 120)

_NAMED_FILES = 3


def import_sources(
    project: Project,
    sources: str | Path | Sequence[str | Path],
    options: Options | None = None,
    progress: Progress = silent,
    approve: Approve | None = None,
) -> ImportReport:
    """Bring a project in line with files and folders. The user's own edits stay.

    Parameters
    ----------
    project : Project
        The project to import into.
    sources : path or list of paths
        Files and folders. What they said at an earlier import is replaced by what they say now.
        A metric file among them is opened, as by `open_metric`.
    options : Options, optional
        How to read them. Without it, sources that were imported before are read the same way.
    progress : callable, optional
        Is told of each step, and may raise `Cancelled`, which leaves the project as it was.
    approve : callable, optional
        Gets the report before anything is saved. If it returns False, nothing is.
    """
    if approve is None:
        project.require_writable()
    listed = [sources] if isinstance(sources, str | Path) else sources
    paths = [expand_home(source) for source in listed]
    # Read first, so that a bad one changes nothing.
    metrics = {path: read_metric(path) for path in paths if is_metric_file(path)}
    paths = [path for path in paths if path not in metrics]
    if paths or not metrics:
        report = _import(project, paths, options, progress, approve)
    else:
        report = ImportReport(saved=False, read_sources=False)
        report.saved = approve is None or approve(report)
    for path, metric in metrics.items():
        report.opened.append(
            add_metric(project, metric, path, progress).name if report.saved else path.stem
        )
    return report


def _import(
    project: Project,
    paths: list[Path],
    options: Options | None,
    progress: Progress,
    approve: Approve | None,
) -> ImportReport:
    options = with_past_choices(project, paths, options)
    other_columns = changes_columns(project, paths, options)
    try:
        found = read_sources(project, paths, options, progress)
        for note in encoding_notes(found.encodings, options.encoding):
            warn(note)
        report = save_import(project, ImportPlan(project, [found], progress), progress, approve)
    finally:
        discard_unpacked(project)
    if other_columns and report.lost_categories and approve is None:
        warn(report.category_warning)
    return report


def import_again(
    project: Project, progress: Progress = silent, approve: Approve | None = None
) -> ImportReport:
    """Bring the project in line with everything that was imported before, as one step."""
    try:
        return save_import(project, plan_again(project, progress), progress, approve)
    finally:
        discard_unpacked(project)


def read_sources(
    project: Project, paths: Sequence[Path], options: Options, progress: Progress = silent
) -> Scan:
    """What the sources hold. The project is not changed."""
    discard_unpacked(project)
    return _scan(project, paths, options, progress)


def plan_again(project: Project, progress: Progress) -> ImportPlan:
    """A source that is out of reach keeps what it said, with a warning."""
    discard_unpacked(project)
    scans = []
    for paths in past_imports(project):
        gone = [path for path in paths if not path.exists()]
        deleted = was_deleted(project, gone)
        if deleted:
            scans.append(Scan(deleted, Options()))
        for path in sorted(set(gone) - set(deleted)):
            warn(f"{path.name} was not read again, as {path} is not there. What it said is kept.")
        if present := [path for path in paths if path.exists()]:
            options = with_past_choices(project, paths, None)
            try:
                found = _scan(project, present, options, progress)
                require_clear(found)
            except DtguiError as error:
                warn(f"{present[0].name} was not read again. {error}")
                continue
            for note in encoding_notes(found.encodings, options.encoding):
                warn(note)
            scans.append(found)
    return ImportPlan(project, scans, progress, again=True)


def _scan(project: Project, paths: Sequence[Path], options: Options, progress: Progress) -> Scan:
    remembered = Remembered(project.cache / "documents", project.folder / MEDIA)
    return scan(paths, options, unpack_folder(project), progress, remembered)


# What an import would bring, in numbers and examples.


@dataclass(frozen=True)
class Preview:
    """What the sources say, before any image is checked. `counts_of` a plan gives the numbers."""

    scan: Scan
    examples: list[tuple[Record, Image.Image]]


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
    return Preview(found, examples)


def _example_picture(record: Record) -> Image.Image:
    try:
        picture = load_image(record.image or b"", max(_EXAMPLE_SIZE))
    except ImageError:  # the import itself will list it with its reason
        picture = Image.new("RGB", _EXAMPLE_SIZE, "lightgrey")
    return ImageOps.pad(picture, _EXAMPLE_SIZE, color="white") if min(picture.size) > 2 else picture


def counts_of(plan: ImportPlan) -> str:
    """Of what the import will use: no file that cannot be read, and no image that was removed."""
    known = plan.in_place | plan.matched
    removed = {path for path, file in known.items() if file.removed}
    images = [records for path, records in plan.records.items() if path not in removed]
    images += ([row] for row in plan.edits.values())
    pairs = sum(any(record.text.strip() for record in records) for records in images)
    names = {
        (group, name)
        for records in images
        for record in records
        for group, labels in record.labels_by_group().items()
        for name in labels
    }
    categories = len({(label_key(group), label_key(name)) for group, name in names})
    texts = len({record.text.strip() for record in plan.lone})
    there = len(plan.edits) + sum(not (one.removed or one.dropped) for one in known.values())
    parts = (
        (pairs, counted(pairs, "image/text pair")),
        (len(images) - pairs, f"{counted(len(images) - pairs, 'image')} without text"),
        (texts, f"{counted(texts, 'text')} without an image"),
        (categories, counted(categories, "category", "categories")),
        (there, f"{there:,} already in the project"),
        (removed, f"{len(removed):,} left out as you removed them"),
        (plan.skipped, f"{len(plan.skipped):,} skipped"),
    )
    return " · ".join(words for number, words in parts if number)


# Adding one pair by hand, and starting a project from the sample.


def add_pair(project: Project, image: Path, text: str, progress: Progress = silent) -> int:
    """Returns the image's id. An image that is already in the project gets the new text."""
    path = project.stored_path(image.absolute())
    if path != storable(path):
        raise DtguiError(f"Cannot use {storable(image.name)}: its path is not valid Unicode.")
    probes, failures = probe_files(project, {path: image}, progress)
    if failures:
        raise DtguiError(f"Cannot use {image.name}: {failures[path]}.")
    with project.editing(f"Add {image.name}") as edit:
        matches = match_files(project, probes, lambda _: False, progress)
        store_pictures(edit, matches.pictures)
        update_files(edit, matches.files, probes, by_import=False)
        mark_missing(edit, matches.displaced)
        known = matches.files.get(path)
        added = known.id if known else add_files(edit, probes, progress)[path]
        note_added_by_hand(edit, added)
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


# Telling the user which encodings an import took.


def encoding_notes(guesses: Iterable[EncodingGuess], chosen: str | None) -> list[str]:
    """A line for each encoding that was guessed, or for files that the chosen one does not fit."""
    by_encoding: dict[str, list[EncodingGuess]] = {}
    for guess in guesses:
        if guess.encoding and (not chosen or "\ufffd" in guess.sample):
            by_encoding.setdefault(guess.encoding, []).append(guess)
    verdict = "which does not fit" if chosen else "which is a guess"
    return [
        f"Read {_files(alike)} as {encoding}, {verdict}: “{alike[0].sample}”."
        " If that is wrong, repeat the import with --encoding NAME."
        for encoding, alike in by_encoding.items()
    ]


def _files(guesses: list[EncodingGuess]) -> str:
    names = ", ".join(guess.path.name for guess in guesses[:_NAMED_FILES])
    others = len(guesses) - _NAMED_FILES
    return f"{names} and {others:,} more" if others > 0 else names
