import io
import zlib

import pytest
from PIL import Image

from dtgui.sources.record import Options
from dtgui.sources.scan import UNEXPECTED, scan


class Folder:
    """A user's folder, to fill with files and to scan."""

    def __init__(self, base):
        self.path = base / "user"
        self.unpacked = base / "project" / "media"
        self.path.mkdir()

    def picture(self, name, size=(120, 90), format="JPEG", **options):
        """The bytes of an image whose colour depends on its name."""
        colour = tuple(zlib.crc32(name.encode()).to_bytes(4)[:3])
        stream = io.BytesIO()
        Image.new("RGB", size, colour).save(stream, format, **options)
        return stream.getvalue()

    def write(self, name, content, encoding="utf-8"):
        path = self.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return path

    def images(self, *names, **options):
        return [self.write(name, self.picture(name, **options)) for name in names]

    def scan(self, *names, **options):
        paths = [self.path / name for name in names] or [self.path]
        found = scan(paths, Options(**options), self.unpacked)
        # An import goes on after a reader's bug. A test should not.
        assert not [skip for skip in found.skipped if skip.reason.startswith(UNEXPECTED)]
        return found

    def texts(self, *names, **options):
        """The text of each image, by its file name."""
        records = [record for record in self.scan(*names, **options).records if record.image]
        texts = {}
        for record in records:
            texts[record.image.name] = f"{texts.get(record.image.name, '')}\n{record.text}".strip()
        return texts

    def reasons(self, *names, **options):
        return {skip.name: skip.reason for skip in self.scan(*names, **options).skipped}


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path.resolve())
