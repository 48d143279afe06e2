"""Reading whatever files and folders the user names."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.sources.decoding import known_encoding, system_reason
from dtgui.sources.dispatch import read_all
from dtgui.sources.finding import FileFinder
from dtgui.sources.folder_labels import with_folder_labels
from dtgui.sources.reading import Pace, Reading
from dtgui.sources.record import Options, Scan
from dtgui.sources.walking import is_hidden, walk


def scan(
    paths: Sequence[Path], options: Options, unpack_folder: Path, progress: Progress = silent
) -> Scan:
    """Find the pairs. Images that are inside another file are written under `unpack_folder`."""
    if options.encoding is not None:
        options = replace(options, encoding=known_encoding(options.encoding))
    pace = Pace(progress)
    reading = Reading(options, unpack_folder.resolve(), pace, FileFinder(pace.tick), read_all)
    for path in paths:
        pace.tick()
        try:
            _add(path, reading)
        except OSError as error:
            raise DtguiError(f"Cannot read {path}: {system_reason(error)}.") from error
    records = read_all(reading)
    if options.folders_as_categories:
        records = with_folder_labels(records, reading)
    pace.report()
    skipped = list(dict.fromkeys(reading.skipped))
    return Scan(records, skipped, reading.tables, list(reading.encodings.values()))


def _add(path: Path, reading: Reading) -> None:
    if not path.exists():
        raise DtguiError(f"{path} does not exist.")
    if path.is_dir():
        _add_folder(path.resolve(), reading)
    elif not is_hidden(path.name):
        # A link keeps its own name and place, by which its caption is found.
        # Where letter case does not matter, `A.JPG` and `a.jpg` must not become two images.
        folder = path.parent.resolve()
        path = reading.finder.listing(folder).file(path.name) or folder / path.name
        reading.files[path] = None
        reading.named.add(path)


def _add_folder(root: Path, reading: Reading) -> None:
    def failed(folder: Path, error: OSError) -> None:
        reading.skip(folder.name, system_reason(error), folder)

    reading.roots.add(root)
    for folder, names in walk(root, reading.pace.tick, failed):
        if not folder.is_relative_to(reading.unpack_folder):
            for name in names:
                reading.pace.tick()
                reading.files[folder / name] = None
