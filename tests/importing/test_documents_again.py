"""A document in a project: its columns, its families, and importing it again."""

from dtgui import import_sources
from dtgui.project.content.edits import set_text
from dtgui.project.content.images import count_folders
from dtgui.sources.documents import readers
from dtgui.sources.record import Options
from tests.made_up_documents import PdfPage, photo, write_pdf, write_zip
from tests.project.looking import rows, tables


def chart(number, y):
    return PdfPage().prose(60, 100).chart(100, y).text(100, y + 130, f"Figure {number}. Tides.", 8)


def pair(number):
    page = PdfPage().image(100, 100, photo(2 * number)).image(270, 100, photo(2 * number + 1))
    return page.text(
        100, 225, f"Number {number} of the boats, seen from the quay and from the sea", 9
    )


def test_a_document_is_read_only_when_it_has_changed(empty_project, tmp_path, monkeypatch):
    project, folder = empty_project, tmp_path / "library"
    (folder / "sea").mkdir(parents=True)
    report = write_pdf(folder / "sea/report.pdf", [chart(1, 300), *map(pair, range(30))])
    steps = []
    import_sources(project, folder, Options(folders_as_categories=True), steps.append)
    assert {(one.title, one.total) for one in steps} >= {("report.pdf: reading pages", 31)}
    tides, *boats = rows(project).values()
    assert tides.columns.items() >= {"document": "sea/report.pdf", "page": "1"}.items()
    assert len(boats) == 60 and not count_folders(project, every=True)
    assert len({(one.text, one.held_out) for one in boats}) == 30
    assert len({one.held_out for one in boats}) == 2

    before = tables(project)
    with monkeypatch.context() as patch:
        patch.delattr(readers, "read_pdf")
        assert import_sources(project, folder).unchanged == 61
    assert tables(project) == before

    set_text(project, tides.id, "My own words")
    write_pdf(report, [pair(0), chart(7, 412.3)])
    import_sources(project, folder)
    moved = next(one for one in rows(project).values() if one.columns["page"] == "2")
    assert (moved.id, moved.text, len(rows(project))) == (tides.id, "My own words", 3)


def test_nor_is_one_in_an_archive(empty_project, tmp_path, monkeypatch):
    def pack(page):
        report = write_pdf(tmp_path / "report.pdf", [page]).read_bytes()
        return write_zip(tmp_path / "library.zip", {"sea/report.pdf": report})

    project = empty_project
    import_sources(project, pack(pair(1)), Options(folders_as_categories=True))
    before = rows(project)
    with monkeypatch.context() as patch:
        patch.delattr(readers, "read_pdf")
        assert import_sources(project, pack(pair(1))).unchanged == 2
    assert rows(project) == before
    import_sources(project, pack(chart(1, 300)))
    assert [one.text for one in rows(project).values()] == ["Figure 1. Tides."]
