import struct
import zipfile
import zlib

import pytest

from dtgui.errors import DtguiError
from dtgui.workflow.importing.batch import encoding_notes

LEGACY = [
    ("Żółta łódź", "cp1250"),
    ("Ağaçta yaşlı bir kuş", "cp1254"),
    ("Pilkasis garnys upėje", "cp1257"),
    ("A naïve piñata", "cp1252"),
    ("猫", "cp932"),
]


@pytest.mark.parametrize(("words", "encoding"), LEGACY)
def test_a_guess_is_reported_and_a_choice_obeyed(folder, words, encoding):
    folder.images("a.jpg", "b.jpg", "c.jpg", "d.jpg", "e.jpg")
    folder.write("a.txt", words, encoding)
    folder.write("b.md", words, encoding)
    folder.write("c.html", f"<p>{words}", encoding)
    folder.write("d.txt", words)
    folder.write("e.csv", f"image,text\ne.jpg,{words}", encoding)
    guesses = folder.scan().encodings
    assert [guess.path.name for guess in guesses] == ["a.txt", "b.md", "c.html", "e.csv"]
    assert guesses[0].sample == folder.texts()["a.jpg"]
    assert list(folder.texts(encoding=encoding).values()) == [words] * 5


def test_the_sample_is_a_line_that_depends_on_the_encoding(folder):
    folder.write("a.txt", "plain\n" * 50_000 + "Żółta łódź\nplain", "cp1250")
    assert [guess.sample for guess in folder.scan(encoding="cp1250").encodings] == ["Żółta łódź"]


def test_files_with_one_encoding_share_a_note(folder):
    for number in range(5):
        folder.write(f"{number}.txt", "Чёрный кот спит на окне", "cp1251")
    [note] = encoding_notes(folder.scan().encodings, None)
    assert note.startswith("Read 0.txt, 1.txt, 2.txt and 2 more as cp1251")
    assert "--encoding" in note
    assert not encoding_notes(folder.scan(encoding="cp1251").encodings, "cp1251")
    assert "does not fit" in encoding_notes(folder.scan(encoding="utf8").encodings, "utf8")[0]


@pytest.mark.parametrize("name", ["klingon", "base64", "idna", "", "a\0"])
def test_an_unknown_encoding_is_a_plain_error(folder, name):
    with pytest.raises(DtguiError, match="no encoding called"):
        folder.scan(encoding=name)


def test_text_that_looks_binary_is_listed_and_can_be_forced(folder):
    folder.images("a.jpg")
    folder.write("a.txt", "A heron\0")
    assert "--encoding" in folder.reasons()["a.txt"]
    assert folder.texts(encoding="utf-8") == {"a.jpg": "A heron"}


def legacy_zip(folder, name, encoding, unicode_path=None):
    raw = name.encode(encoding, "replace")
    entry = zipfile.ZipInfo("#" * len(raw))
    if unicode_path:
        field = struct.pack("<BL", 1, zlib.crc32(unicode_path)) + name.encode()
        entry.extra = struct.pack("<HH", 0x7075, len(field)) + field
    path = folder.path / "a.zip"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(entry, folder.picture("a"))
    path.write_bytes(path.read_bytes().replace(b"#" * len(raw), raw))


@pytest.mark.parametrize("encoding", ["cp866", "ascii"])
def test_a_zip_name_comes_from_its_unicode_path_field(folder, encoding):
    legacy_zip(folder, "цапля.jpg", encoding, "цапля.jpg".encode(encoding, "replace"))
    assert list(folder.texts()) == ["цапля.jpg"]
    assert not folder.scan().encodings


@pytest.mark.parametrize("unicode_path", [None, b"an earlier name"])
def test_other_zip_names_are_guessed_and_reported(folder, unicode_path):
    legacy_zip(folder, "表紙.jpg", "cp932", unicode_path)  # 表 ends in the byte of a backslash
    assert [guess.path.name for guess in folder.scan().encodings] == ["a.zip"]
    assert list(folder.texts(encoding="shift_jis")) == ["表紙.jpg"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1251"])
@pytest.mark.parametrize("start", ["BMW", "MZ", "OTTO", "ID3", "RIFF", "PAR1"])
def test_a_caption_may_start_as_a_binary_file_does(folder, start, encoding):
    words = f"{start} in the rain" + " стоит под дождём у старого дома" * (encoding == "cp1251")
    folder.images("a.jpg")
    folder.write("a.txt", words, encoding)
    assert folder.texts() == {"a.jpg": words}


def test_a_caption_that_the_library_takes_for_a_picture_is_not_lost_in_silence(folder):
    folder.images("a.jpg")
    folder.write("a.txt", words := "GIF89a is an old format")
    assert folder.texts() == {"a.jpg": words} or "a.txt" in folder.reasons()
