import pytest

from dtgui.errors import DtguiError
from dtgui.sources import formats
from dtgui.sources.decoding import SourceError, damage_as
from dtgui.sources.formats import register_format
from dtgui.sources.record import Options, Record
from dtgui.sources.scan import scan
from dtgui.workflow.export.listing import project_records
from dtgui.workflow.importing.batch import import_sources


@pytest.fixture(autouse=True)
def formats_restored():
    readers, sidecars = dict(formats.READERS), list(formats.SIDECAR_SUFFIXES)
    yield
    formats.READERS.clear()
    formats.READERS.update(readers)
    formats.SIDECAR_SUFFIXES[:] = sidecars


def read_memo(path, reading):
    for image in reading.described_by(path):
        yield Record(image, path, reading.decode(path.read_bytes(), path).removeprefix("memo: "))


def test_a_format_is_added_from_outside_with_one_line(folder, empty_project):
    register_format(".memo", read_memo, sidecar=True)
    folder.images("a.jpg")
    folder.write("a.MEMO", "memo: A heron")
    assert folder.texts("a.jpg") == {"a.jpg": "A heron"}
    import_sources(empty_project, folder.path)
    assert [record.text for record in project_records(empty_project)] == ["A heron"]


@pytest.mark.parametrize("error", [KeyError("x"), RecursionError(), OSError(5, "I/O error")])
def test_a_readers_unexpected_failure_costs_only_its_file(folder, error):
    def fail(path, reading):
        yield Record(None, path, "half of it")
        raise error

    register_format(".memo", fail)
    folder.write("a.memo", "")
    folder.write("b.txt", "A boat")
    found = scan([folder.path], Options(), folder.unpacked)
    assert [record.text for record in found.records] == ["A boat"]
    assert [skip.name for skip in found.skipped] == ["a.memo"]


def test_a_failure_that_is_not_the_files_stops_the_import(folder):
    def fail(path, reading):
        raise DtguiError("The disk is full.")

    register_format(".memo", fail)
    folder.write("a.memo", "")
    with pytest.raises(DtguiError, match="full"):
        folder.scan()


def test_a_panic_in_a_library_is_damage():
    class Panic(BaseException):
        pass

    with pytest.raises(SourceError, match="damaged"), damage_as("damaged"):
        raise Panic


def test_unknown_kinds_are_reported_and_many_share_a_line(folder):
    clips = [f"clips/{number}.MOV" for number in range(30)]
    silent = ["LICENSE", "ehthumbs.db", "project.sqlite-wal", "project.lock"]
    for name in (*clips, *silent, "plan.pdf", "lost.cls"):
        folder.write(name, "x")
    assert sorted(folder.reasons()) == ["0.MOV and 29 more .mov files", "lost.cls", "plan.pdf"]


@pytest.mark.parametrize(
    ("text", "image"),
    [
        ("texts/1.txt", "images/Bird/1.jpg"),
        ("captions/1.JPG.txt", "vögel/1.jpg"),
        ("beschreibungen/1.txt", "photos/1.jpg"),
        ("captions/1.md", "1.jpg"),
        ("pages/1.html", "images/1.jpg"),
        ("text_c10/Bird/1.txt", "images/Bird/1.jpg"),
    ],
)
def test_a_caption_in_a_neighbouring_folder(folder, text, image):
    folder.images(f"train/{image}", f"test/{image}")
    folder.write(f"train/{text}", "A heron")
    said = [(record.image, record.text) for record in folder.scan().records if record.text]
    assert said == [(folder.path / "train" / image, "A heron")]


def test_subfolders_tell_same_named_images_apart_or_the_text_is_reported(folder):
    heron, _ = folder.images("images/Bird/1.jpg", "images/Barn/1.jpg")
    folder.write("texts/Bird/1.txt", "A heron")
    folder.write("texts/1.txt", "Either")
    assert [record.image for record in folder.scan().records if record.text] == [heron]
    assert "several folders" in folder.reasons()["1.txt"]


@pytest.mark.parametrize(
    ("text", "image"), [("birds/1.txt", "barns/1.jpg"), ("labels/1.txt", "images/1.jpg")]
)
def test_a_text_does_not_go_to_any_image_of_its_name(folder, text, image):
    folder.images(image)
    folder.write(text, "A heron")
    assert folder.texts() == {"1.jpg": ""}
