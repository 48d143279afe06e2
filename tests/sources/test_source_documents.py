"""Office files, e-books and crawls, and what goes wrong with any document."""

import io
import os
import subprocess
import sys
import time
import zipfile

import pptx
from pptx.util import Cm
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from dtgui.progress import silent
from dtgui.sources import limits
from dtgui.sources.documents import pdf, readers
from dtgui.sources.documents.crawls import plain_copy
from tests.made_up_documents import PdfPage, photo, write_docx, write_epub, write_pdf, write_zip

OWL, CAT = "Figure 1. An owl in a barn", "Figure 2. A cat on a wall"


def by_picture(found, source=None):
    records = (one for one in found.records if source in (None, one.source.name))
    return {one.image.read_bytes(): one for one in records}


def write_odt(path):
    frame = '<d:frame><d:image x:href="Pictures/{}"/></d:frame>'
    spaces = " ".join(
        f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for prefix, name in (("office", "office"), ("t", "text"), ("d", "drawing"))
    )
    body = (
        f"<t:h>Birds</t:h><t:p>Owls hunt at night.<d:frame><d:text-box><t:p>{frame.format('a.jpg')}"
        "Figure <t:sequence>1</t:sequence>. An owl<t:s/>in a barn</t:p>"
        "</d:text-box></d:frame></t:p>"
        f'<t:p>{frame.format("b.jpg")}</t:p><t:p t:style-name="Caption">A cat</t:p>'
    )
    content = f"<office:body><office:text>{body}</office:text></office:body>"
    members = {
        "mimetype": "application/vnd.oasis.opendocument.text",
        "content.xml": f'<office:document-content {spaces} xmlns:x="http://www.w3.org/1999/xlink">'
        f"{content}</office:document-content>",
        "styles.xml": f"<office:document-styles {spaces}/>",
        "meta.xml": f"<office:document-meta {spaces}><office:meta/></office:document-meta>",
    }
    write_zip(path, members | {"Pictures/a.jpg": photo(1), "Pictures/b.jpg": photo(2)})


def write_pptx(path):
    deck = pptx.Presentation()
    for _ in range(4):
        slide = deck.slides.add_slide(deck.slide_layouts[5])
        slide.shapes.add_picture(io.BytesIO(photo(99)), Cm(22), Cm(16), Cm(3))
    slide.shapes.title.text = "Night hunters"
    slide.notes_slide.notes_text_frame.text = "Both see well in the dark."
    for number, words in ((1, "An owl"), (2, "A cat")):
        slide.shapes.add_picture(io.BytesIO(photo(number)), Cm(9 * number - 7), Cm(5), Cm(8))
        slide.shapes.add_textbox(Cm(9 * number - 7), Cm(11), Cm(8), Cm(1)).text_frame.text = words
    deck.save(path)


def test_office_files(folder):
    above = [("Caption", OWL), ("a.jpg", photo(1)), ("Caption", CAT), ("b.jpg", photo(2))]
    row = [
        "Mice fear it (Figure 1).",
        ("Caption", "Both"),
        ("c.jpg", photo(3)),
        ("d.jpg", photo(4)),
    ]
    drawing = ["Some prose.", "Figure 4. A plan of the barn", ("e.emf", b"\1\0\0\0 EMF")]
    write_docx(folder.path / "a.docx", [("Heading1", "Birds"), *above, *row, *drawing])
    write_odt(folder.path / "b.odt")
    write_pptx(folder.path / "c.pptx")
    found = folder.scan()

    word = by_picture(found, "a.docx")
    assert word[photo(1)].text.split("\n")[:3] == [OWL, "Mice fear it (Figure 1).", "Birds"]
    assert word[photo(2)].text.startswith(CAT) and OWL not in word[photo(2)].text
    assert [one.shared_words for one in word.values()] == ["", "", "Both", "Both"]
    assert not any("plan of the barn" in one.text for one in word.values())
    [skipped] = found.skipped
    assert skipped.name == "a.docx, word/media/e.emf" and "drawing in EMF" in skipped.reason

    odt = by_picture(found, "b.odt")
    assert [one.text.split("\n")[:2] for one in odt.values()] == [
        [OWL, "Birds"],
        ["A cat", "Birds"],
    ]

    slides = by_picture(found, "c.pptx")
    assert list(slides) == [photo(1), photo(2)]
    assert slides[photo(2)].text == "A cat\nNight hunters\nBoth see well in the dark."
    assert slides[photo(2)].columns == {"document": "c.pptx", "page": "4"}


def test_captions_as_word_writes_them(folder):
    run = '<w:r><w:t xml:space="preserve">{}</w:t></w:r>'.format
    number = f'<w:fldSimple w:instr=" SEQ Figure \\* ARABIC ">{run(1)}</w:fldSimple>'
    items = [
        "Mice fear it (Figure 1).",
        ("a.jpg", photo(1)),
        ("XML", run("Figure ") + number + run(". An owl in a barn")),
        ("b.jpg", photo(2)),
        ("XML", '<w:pPr><w:jc w:val="center"/></w:pPr>' + run("A cat")),
        "The day went by, and nothing else came near the barn or the wall.",
    ]
    write_docx(folder.path / "a.docx", items, "Fur&#10;&#10;Description automatically generated")
    owl, cat = (one.text.split("\n") for one in folder.scan().records)
    assert (owl[:3], cat[:2]) == ([OWL, "Fur", "Mice fear it (Figure 1)."], ["A cat", "Fur"])


def test_a_description_keeps_its_last_paragraph_if_office_did_not_write_it(folder):
    write_docx(folder.path / "a.docx", [("a.jpg", photo(1))], "A dam&#10;&#10;Its old generator")
    assert "Its old generator" in folder.scan().records[0].text


def test_the_words_under_a_slide_s_picture_come_first(folder):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(io.BytesIO(photo(1)), Cm(10), Cm(2), Cm(8), Cm(6))
    shapes.add_textbox(Cm(1), Cm(1), Cm(8), Cm(9)).text_frame.text = "They hunt at night."
    shapes.add_textbox(Cm(10), Cm(8), Cm(8), Cm(1)).text_frame.text = "An owl"
    deck.save(folder.path / "a.pptx")
    assert folder.scan().records[0].text == "An owl\nThey hunt at night."


def without(path, member):
    with zipfile.ZipFile(path) as archive:
        kept = {name: archive.read(name) for name in archive.namelist() if member not in name}
    write_zip(path, kept)


def test_a_lost_picture_costs_only_itself(folder):
    items = [("a.jpg", photo(1)), ("Caption", OWL), ("b.jpg", photo(2)), ("Caption", CAT)]
    without(write_docx(folder.path / "a.docx", items), "a.jpg")
    write_pptx(folder.path / "b.pptx")
    without(folder.path / "b.pptx", "media/image2")
    page = PdfPage().image(100, 100, photo(1)).text(100, 225, OWL)
    file = write_pdf(folder.path / "c.pdf", [page.image(100, 400, photo(2)).text(100, 525, CAT)])
    file.write_bytes(file.read_bytes().replace(photo(1), bytes(len(photo(1)))))
    figures = [f'<img src="../{name}.jpg" alt="The {name}"/>' for name in ("owl", "cat", "fox")]
    book = write_epub(folder.path / "d.epub", figures, {"book/cat.jpg": photo(2)})
    without(book, "c2.xhtml")
    with zipfile.ZipFile(book, "a") as archive:
        archive.writestr("book/owl.jpg", photo(1))
    book.write_bytes(book.read_bytes().replace(photo(1), bytes(len(photo(1)))))
    found = folder.scan()
    names = sorted(one.source.name for one in found.skipped)
    assert names == ["a.docx", "b.pptx", "c.pdf", "d.epub", "d.epub"]
    assert [one.image.read_bytes() for one in found.records] == [photo(2)] * 4
    assert all("cat" in one.text and "owl" not in one.text for one in found.records)


def test_a_damaged_picture_or_link_costs_only_itself(folder):
    items = [("a.jpg", photo(1)), ("Caption", OWL), ("b.jpg", photo(2)), ("Caption", CAT)]
    write_odt(folder.path / "a.odt")
    write_pptx(folder.path / "b.pptx")
    write_docx(folder.path / "c.docx", [*items, ("XML", '<w:hyperlink r:id="r8"/>')])
    for path in sorted(folder.path.iterdir()):
        with zipfile.ZipFile(path) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        with zipfile.ZipFile(path, "w") as archive:  # unpacked, so that its bytes can be found
            for name, content in members.items():
                archive.writestr(name, content.replace(b'r:embed="r1"', b'r:embed="r9"'))
        path.write_bytes(path.read_bytes().replace(photo(1), bytes(len(photo(1)))))
    found = folder.scan()
    assert [one.source.stem for one in found.skipped] == list("abc")
    assert [one.image.read_bytes() for one in found.records] == [photo(2)] * 3
    assert all("cat" in one.text and "owl" not in one.text for one in found.records)


def test_a_slide_with_a_picture_in_a_shape_a_table_and_a_drawing(folder):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    fill = shapes.add_picture(io.BytesIO(photo(1)), 0, 0).element.blipFill
    fill.tag = pptx.oxml.ns.qn("a:blipFill")
    shapes.add_shape(9, Cm(1), Cm(1), Cm(8), Cm(6)).element.spPr.append(fill)
    shapes.add_table(1, 1, Cm(10), Cm(1), Cm(8), Cm(2)).table.cell(0, 0).text = "Barn owl, 300 g"
    shapes.add_connector(1, 0, 0, Cm(3), Cm(3))
    deck.save(folder.path / "a.pptx")
    found = folder.scan()
    assert by_picture(found)[photo(1)].text == "Barn owl, 300 g"
    assert [one.name for one in found.skipped] == ["a.pptx, ppt/slides/slide1.xml"]


def test_an_e_book_is_read_by_its_chapters_and_names_nothing_outside_itself(folder):
    [outside] = folder.images("outside.jpg")
    cover = '<svg><image xlink:href="../cover.jpg"/></svg>'
    owl = '<a id="top"/><figure><img src="../my%20owl.jpg"/><figcaption>(a)</figcaption>'
    owl += f"<figcaption>{OWL}</figcaption></figure>"
    files = {"book/cover.jpg": photo(1), "book/my owl.jpg": photo(2)}
    (folder.path / "shelf").mkdir()
    write_epub(folder.path / "shelf/a.epub", [cover, f'{owl}<img src="{outside}"/>'], files)
    pictures = by_picture(folder.scan(), "a.epub")
    assert list(pictures) == [photo(1), photo(2)]
    assert pictures[photo(2)].text == f"{OWL}\nThe Book"
    assert pictures[photo(2)].columns == {"document": "shelf/a.epub", "page": "2"}


def test_a_crawl_has_its_pictures_looked_up_in_itself(folder, tmp_path):
    page = (
        '<meta http-equiv="refresh" content="0; url=elsewhere"><script>go()</script>'
        '<img src="old.jpg" alt="An owl in a café"><img src="absent.jpg" alt="A cat">'
    )
    stream = io.BytesIO()
    writer = WARCWriter(stream, gzip=True)
    for name, status, header, body in (
        ("", "200 OK", ("Content-Type", "text/html; charset=latin-1"), page.encode("latin-1")),
        ("packed.html", "200 OK", ("Content-Type", "text/html\r\nContent-Encoding: br"), b"\x1b"),
        ("old.jpg", "301 Moved", ("Location", "/owl.jpg"), b""),
        ("owl.jpg", "200 OK", ("Content-Type", "image/jpeg"), photo(1)),
        ("absent.jpg", "404 Not Found", ("Content-Type", "image/jpeg"), photo(2, (2000, 1500))),
    ):
        http = StatusAndHeaders(status, [header], protocol="HTTP/1.1")
        address, payload = f"http://birds.test/{name}", io.BytesIO(body)
        writer.write_record(
            writer.create_warc_record(address, "response", payload, len(body), http_headers=http)
        )
    crawl = folder.write("a.warc.gz", stream.getvalue())
    write_zip(folder.path / "b.wacz", {"archive/data.warc.gz": stream.getvalue()})
    folder.write("c.warc.gz", stream.getvalue()[:-200])
    found = folder.scan()
    for name in ("a.warc.gz", "b.wacz", "c.warc.gz"):
        [(content, record)] = by_picture(found, name).items()
        assert (content, record.text) == (photo(1), "An owl in a café")
        assert record.columns == {"document": name, "page": "http://birds.test/"}
    reasons = {one.name: one.reason for one in found.skipped}
    assert "not in the crawl" in reasons["b.wacz, absent.jpg"]
    assert "incomplete" in reasons["c.warc.gz"]
    assert "packed with br" in reasons["b.wacz, http://birds.test/packed.html"]
    copy = plain_copy(crawl, "http://birds.test/", tmp_path, silent)
    assert copy.count("<img") == 1 and "script" not in copy and "refresh" not in copy


def test_documents_that_cannot_be_read_say_why(folder, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_TEXT_BYTES", limits.MB)
    keys = f"/O<{'ab' * 32}>/U<{'cd' * 32}>"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -4{keys}>>/ID[<00><00>]"
    write_pdf(folder.path / "locked.pdf", [PdfPage()], lock)
    write_pdf(folder.path / "plain.pdf", [PdfPage().prose(60, 100)])
    write_pdf(folder.path / "long.pdf", [PdfPage()] * (limits.PDF_PAGES + 1))
    folder.write("locked.docx", b"\xd0\xcf\x11\xe0" + bytes(600))
    write_epub(folder.path / "locked.epub", [""], {"META-INF/encryption.xml": "book/text/c0.xhtml"})
    write_docx(folder.path / "long.docx", ["a" * 2 * limits.MB])
    for name in ("pdf", "docx", "warc"):
        folder.write(f"junk.{name}", "junk\n" * 9)
    for name in ("pptx", "odt", "epub"):
        write_zip(folder.path / f"junk.{name}", {"a.txt": ""})
    expected = {"locked": "encrypted", "plain": "no picture", "long": "limit", "junk": "damaged"}
    reasons = folder.reasons()
    assert len(reasons) == 12
    assert all(expected[name.partition(".")[0]] in why for name, why in reasons.items()), reasons


def failing(path, unpack_folder, progress):
    """Stands in for PDFium, in the helper process."""
    if path.stem == "crash":
        os._exit(9)
    if path.stem == "hang":
        time.sleep(600)
    return pdf.cut_figures(path, unpack_folder, progress)


def test_a_crash_or_a_hang_costs_that_file_alone(folder, monkeypatch):
    for name in ("crash", "hang", "sound"):
        write_pdf(folder.path / f"{name}.pdf", [PdfPage().image(100, 100, photo(1))])
    real = readers.in_helper

    def in_helper(name, path, reading, *arguments):
        reading.helper._patience = 0.2 if path.stem == "hang" else 600
        return real("tests.sources.test_source_documents:failing", path, reading, *arguments)

    monkeypatch.setattr(readers, "in_helper", in_helper)
    found = folder.scan()
    assert [one.source.name for one in found.records] == ["sound.pdf"]
    crash, hang = found.skipped
    assert "crashed" in crash.reason and "longer than the limit" in hang.reason


def test_a_script_without_a_main_guard_runs_once(folder, tmp_path):
    document = write_pdf(tmp_path / "a.pdf", [PdfPage().image(100, 100, photo(1))])
    with zipfile.ZipFile(folder.path / "papers.zip", "w") as archive:
        archive.write(document, "2020/a.pdf")
    script = tmp_path / "script.py"
    script.write_text(
        "from pathlib import Path\nfrom dtgui.sources.record import Options\n"
        "from dtgui.sources.scan import scan\nprint('start')\n"
        "print(scan([Path('user')], Options(), Path('out')).records[0].columns['document'])"
    )
    ran = subprocess.run([sys.executable, script], cwd=tmp_path, capture_output=True, text=True)
    assert ran.stdout.split() == ["start", "papers.zip/2020/a.pdf"], ran.stderr
