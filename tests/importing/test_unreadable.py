"""A file that can no longer be read, in whole or in part, loses nothing that it had said."""

import io
import json
import tarfile

import pytest
from warcio.warcwriter import WARCWriter

from dtgui import DtguiError, import_sources
from dtgui.project.content.files import skipped_files
from dtgui.project.content.images import lone_texts
from dtgui.sources import finding
from dtgui.workflow.export.protection import require_replaceable
from dtgui.workflow.importing.batch import import_again
from tests.made_up import write_table
from tests.made_up_documents import PdfPage, photo, write_epub, write_pdf, write_zip
from tests.made_up_photos import save_photo, xmp
from tests.project.looking import draw, rows

KEPT = "; what it said before is kept"


def content(project):
    every = rows(project) | rows(project, "missing")
    said = {name: (one.id, one.text, one.categories, one.columns) for name, one in every.items()}
    return said, lone_texts(project)


def write_lines(path, *lines):
    text = (json.dumps({"image": f"{one}.png", "text": one}) if one else "{oops" for one in lines)
    path.write_text("\n".join(text))


def write_tar(path, members):
    with tarfile.open(path, "w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))


def write_crawl(path, members):
    with path.open("wb") as stream:
        writer = WARCWriter(stream, gzip=False)
        for name, (kind, data) in members.items():
            address, payload = f"http://birds.test/{name}", io.BytesIO(data)
            writer.write_record(
                writer.create_warc_record(address, "resource", payload, len(data), kind)
            )


@pytest.fixture
def library(tmp_path):
    """A folder with a source of each kind."""
    folder = tmp_path / "library"
    for number, name in enumerate(("row", "line", "other", "shown", "captioned", "alone")):
        draw(folder / f"{name}.png", number)
    (folder / "words.md").write_text("What a table quotes")
    write_table(folder / "table.csv", [{"image": "row.png", "text": "words.md", "labels": "owl"}])
    write_lines(folder / "lines.jsonl", "other", "line")
    (folder / "page.html").write_text('<img src="shown.png" alt="A barn at dusk">')
    (folder / "captioned.txt").write_text("A caption")
    (folder / "note.txt").write_text("A note on birds")
    save_photo(folder / "rated.jpg", xmp=xmp(dc_subject=["old"], xmp_Rating=1))
    (folder / "rated.jpg.xmp").write_bytes(xmp(dc_subject=["new"], xmp_Rating=5))
    write_epub(
        folder / "book.epub", ['<img src="a.jpg" alt="A fox">'], {"book/text/a.jpg": photo(1)}
    )
    write_zip(folder / "packed.zip", {"zipped.jpg": photo(2), "zipped.txt": "A cat"})
    write_tar(folder / "shard.tar", {"tarred.jpg": photo(3), "tarred.txt": b"A dog. " * 3000})
    page = ("text/html", b'<img src="hare.jpg" alt="A hare">')
    padding = ("text/css", bytes(20_000))
    write_crawl(
        folder / "site.warc", {"": page, "css": padding, "hare.jpg": ("image/jpeg", photo(4))}
    )
    return folder


def assert_nothing_lost(project, folder, damaged):
    import_sources(project, folder)
    before, sound = content(project), {name: (folder / name).read_bytes() for name in damaged}
    assert not skipped_files(project)
    for name, damage in damaged.items():
        (folder / name).write_bytes(damage(sound[name]))
    for _ in range(2):
        report = import_again(project)
        assert (content(project), bool(report.changes)) == (before, False)
        assert len({one.source for one in report.skipped if KEPT in one.reason}) == len(damaged)
    for name in damaged:
        (folder / name).write_bytes(sound[name])
    assert not import_again(project).skipped
    assert content(project) == before and not rows(project, "missing")


def zeroed(data):
    return bytes(len(data))


def test_files_that_fail_as_a_whole(empty_project, library):
    write_pdf(library / "report.pdf", [PdfPage().image(100, 100, photo(5))])
    names = [one.name for one in library.iterdir() if one.suffix not in (".png", ".jpg", ".md")]
    assert_nothing_lost(empty_project, library, dict.fromkeys([*names, "alone.png"], zeroed))


def test_files_that_are_cut_short(empty_project, library):
    names = ("book.epub", "packed.zip", "shard.tar", "site.warc", "rated.jpg.xmp", "row.png")
    halved = dict.fromkeys(names, lambda data: data[: len(data) // 2])
    assert_nothing_lost(empty_project, library, halved | {"lines.jsonl": lambda data: data[:-9]})


def test_what_a_table_only_names(empty_project, library):
    save_photo(library / "rated.jpg", xmp=xmp(dc_subject=["old"]))
    listed = [{"image": one, "text": "words.md"} for one in ("row.png", "rated.jpg")]
    table = write_table(library / "table.csv", listed)
    import_sources(empty_project, table)
    before = content(empty_project)
    for name in ("rated.jpg.xmp", "words.md"):
        (library / name).write_bytes(bytes(99))
        assert name in [one.name for one in import_again(empty_project).skipped]
        assert content(empty_project) == before


def test_a_folder_that_cannot_be_listed(empty_project, tmp_path, monkeypatch):
    for number, name in enumerate(("a.png", "locked/b.png")):
        draw(tmp_path / "photos" / name, number)
    import_sources(empty_project, tmp_path / "photos")
    before, listing = content(empty_project), finding.list_folder

    def refuse(folder, tick):
        if folder.name == "locked":
            raise PermissionError
        return listing(folder, tick)

    monkeypatch.setattr(finding, "list_folder", refuse)
    [skipped] = import_again(empty_project).skipped
    assert skipped.reason.endswith(KEPT) and content(empty_project) == before


def test_a_line_that_was_always_broken_holds_no_other_back(empty_project, tmp_path):
    for number, name in enumerate("abc"):
        draw(tmp_path / f"{name}.png", number)
    write_lines(table := tmp_path / "lines.jsonl", "a", "", "b", "c")
    import_sources(empty_project, table)
    write_lines(table, "a", "", "b")
    [skipped] = import_again(empty_project).skipped
    assert list(rows(empty_project)) == ["a", "b"] and not skipped.reason.endswith(KEPT)


def test_an_export_replaces_no_text_file_that_a_table_names(empty_project, library):
    import_sources(empty_project, library / "table.csv")
    (library / "words.md").write_text("Changed since")
    (library / "other.md").write_text("An earlier export")
    require_replaceable(empty_project, library / "other.md")
    with pytest.raises(DtguiError, match="takes a text from"):
        require_replaceable(empty_project, library / "words.md")
