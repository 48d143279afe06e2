import io
import tarfile
import zipfile

import pytest

from dtgui.errors import Cancelled
from dtgui.sources import limits, reading
from dtgui.sources.record import Columns, Options
from dtgui.sources.scan import scan


def zipped(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members, mode="w"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode=mode) as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


either = pytest.mark.parametrize(("name", "pack"), [("x.zip", zipped), ("x.tar", tarred)])


def files_under(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    ("name", "mode"), [("0.tar", "w"), ("0.tar", "w:gz"), ("0.TAR.GZ", "w:gz")]
)
def test_a_webdataset_shard(folder, name, mode):
    members = {
        "./._0.jpg": b"junk",
        "./0.jpg": folder.picture("0"),
        "./0.txt": b"A bird",
        "./0.json": b'{"caption": "A bird", "key": "0"}',
        "./0.cls": b"7",
        "./1.jpg": folder.picture("1"),
        "./1.caption.txt": b"A boat",
    }
    shard = folder.write(name, tarred(members, mode))
    found = folder.scan()
    assert [(r.image.name, r.text, r.labels, r.source) for r in found.records] == [
        ("0.jpg", "A bird", ("7",), shard),
        ("1.jpg", "A boat", (), shard),
    ]
    assert found.records[0].image.read_bytes() == members["./0.jpg"]
    assert not found.skipped


@either
def test_importing_twice_gives_the_same_paths_and_writes_nothing_new(folder, name, pack):
    folder.write(name, pack({"p/a.jpg": folder.picture("a"), "t.csv": b"p/a.jpg,A bird\n"}))
    first, written = folder.scan(), files_under(folder.unpacked)
    assert folder.scan().records == first.records
    assert files_under(folder.unpacked) == written
    assert list(written) == [first.records[0].image]


def test_another_archive_of_the_same_name_replaces_no_image(folder):
    folder.write("x.zip", zipped({"a.jpg": folder.picture("old"), "b.jpg": folder.picture("b")}))
    old, kept = folder.scan().records
    folder.write("x.zip", zipped({"a.jpg": folder.picture("new"), "b.jpg": folder.picture("b")}))
    new, same = folder.scan().records
    assert old.image.read_bytes() == folder.picture("old")
    assert new.image.read_bytes() == folder.picture("new")
    assert same == kept


@either
def test_nothing_is_written_or_read_outside(folder, tmp_path, name, pack):
    [private] = folder.images("private.jpg")
    image = folder.picture("x")
    table = f"image,text\n{private},Mine\n../../../user/private.jpg,Mine\n".encode()
    members = {"../x.jpg": image, "a\\..\\..\\y.jpg": image, f"{tmp_path}/z.jpg": image}
    folder.write(name, pack({**members, "t.csv": table}))
    before = files_under(tmp_path)
    assert folder.texts(name) == {"z.jpg": ""}
    assert "leads out of the archive" in folder.reasons(name)["../x.jpg"]
    assert all(p.is_relative_to(folder.unpacked) for p in files_under(tmp_path).keys() - before)


def test_a_link_in_a_tar_is_not_followed(folder):
    with tarfile.open(folder.path / "x.tar", "w") as archive:
        entry = tarfile.TarInfo("a.jpg")
        entry.type, entry.linkname = tarfile.SYMTYPE, "../a.jpg"
        archive.addfile(entry)
    assert folder.reasons() == {"a.jpg": "it is a link, not a file"}


@either
def test_an_archive_that_expands_past_the_limit_is_refused_whole(folder, monkeypatch, name, pack):
    monkeypatch.setattr(limits, "ARCHIVE_FLOOR_BYTES", limits.MB)
    members = {"a.jpg": folder.picture("a"), "b.bmp": bytes(3 * limits.MB)}
    folder.write(name, tarred(members, "w:gz") if pack is tarred else pack(members))
    assert "unpacks to more than the limit" in folder.reasons()[name]
    assert not files_under(folder.unpacked)


def test_archives_nest_up_to_the_limit(folder):
    inner = tarred({"a.jpg": folder.picture("a"), "a.txt": b"A bird"})
    folder.write("x.zip", zipped({"y.zip": zipped({"0.tar": inner})}))
    assert folder.texts() == {"a.jpg": "A bird"}
    folder.write("x.zip", zipped({"y.zip": zipped({"z.zip": zipped({"0.tar": inner})})}))
    assert "limit of 3 nested archives" in folder.reasons()["0.tar"]


def test_a_broken_download_gives_what_came_before_the_break(folder):
    members = {"a.jpg": folder.picture("a"), "a.txt": b"A bird", "b.jpg": bytes(50_000)}
    folder.write("x.tar", tarred(members)[:20_000])
    assert folder.texts() == {"a.jpg": "A bird"}
    assert "incomplete" in folder.reasons()["b.jpg"]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_names_that_a_zip_holds_in_an_unmarked_encoding(folder, encoding):
    name = "窗台上的黑色小猫照片"
    blank = "x" * len(name.encode(encoding))
    table = f"image,text\n{name}.jpg,A cat\n"
    data = zipped({f"{blank}.jpg": folder.picture("a"), "t.csv": table})
    folder.write("x.zip", data.replace(blank.encode(), name.encode(encoding)))
    assert folder.texts() == {f"{name}.jpg": "A cat"}


def test_a_table_in_an_archive_can_be_asked_about_and_answered(folder):
    table = "image,x,y\na.jpg,A big red bird,By Ann B Lee\n"
    folder.write("x.zip", zipped({"a.jpg": folder.picture("a"), "t.csv": table}))
    [asked] = folder.scan().tables
    assert asked.path == folder.path / "x.zip" / "t.csv"
    answer = {asked.path: Columns(text=("x",))}
    assert folder.texts(columns_by_table=answer) == {"a.jpg": "A big red bird"}


def test_an_archives_folders_become_categories(folder):
    folder.write("x.zip", zipped({f"set/{n}/a.jpg": folder.picture(n) for n in ("cats", "dogs")}))
    records = folder.scan(folders_as_categories=True).records
    assert [record.labels for record in records] == [("cats",), ("dogs",)]


@either
def test_cancelling_leaves_no_half_unpacked_files(folder, monkeypatch, name, pack):
    monkeypatch.setattr(reading, "_SECONDS_BETWEEN_STEPS", 0)
    folder.write(name, pack({f"{n}.jpg": folder.picture(str(n)) for n in range(3)}))

    def cancel(step):
        if files_under(folder.unpacked):
            raise Cancelled

    with pytest.raises(Cancelled):
        scan([folder.path], Options(), folder.unpacked, cancel)
    assert not files_under(folder.unpacked)
