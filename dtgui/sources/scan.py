"""Reading whatever files and folders the user names."""

from collections.abc import Sequence
from pathlib import Path

from dtgui.errors import DtguiError
from dtgui.progress import Progress, silent
from dtgui.sources.decoding import SourceError
from dtgui.sources.finding import Finder, is_image_name
from dtgui.sources.formats import READERS
from dtgui.sources.joining import join_by_image
from dtgui.sources.reading import Pace, Reading
from dtgui.sources.record import Options, Record, Scan
from dtgui.sources.walking import walk


def scan(
    paths: Sequence[Path], options: Options, unpack_folder: Path, progress: Progress = silent
) -> Scan:
    pace = Pace(progress)
    reading = Reading(options, unpack_folder.resolve(), pace, Finder(pace.tick))
    files = []
    for path in paths:
        if not path.exists():
            raise DtguiError(f"{path} does not exist.")
        if path.is_dir():
            reading.roots.append(path.resolve())
            files += [f / name for f, names in walk(path.resolve(), pace.tick) for name in names]
        else:
            files.append(path.parent.resolve() / path.name)
    records = []
    for path in files:
        if reader := READERS.get(path.suffix.lower()):
            try:
                records += join_by_image(reader(path, reading), pace.tick)
            except SourceError as error:
                reading.skip(path.name, str(error), path)
    spoken = {record.image for record in records}
    records += [Record(p, p) for p in files if is_image_name(p.name) and p not in spoken]
    return Scan(records, reading.skipped, reading.tables)
