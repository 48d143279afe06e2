"""Seeing and opening the page that a picture came from."""

from dtgui import Project, import_sources
from dtgui.gui import desktop
from tests.made_up_documents import PdfPage, photo, write_pdf


def test_a_picture_shows_its_page_and_a_click_opens_it(app, tmp_path, monkeypatch):
    opened = []
    monkeypatch.setattr(desktop, "open_path", lambda path: not opened.append(path))
    figure = PdfPage().image(150, 200, photo(1), 300, 225).text(150, 430, "Figure 1. An owl.")
    report = write_pdf(tmp_path / "a.pdf", [PdfPage().prose(60, 100), figure])
    (tmp_path / "b.jpg").write_bytes(photo(2))
    (saved := tmp_path / "cats.html").write_text('<img src="b.jpg" alt="A cat">')
    with Project(tmp_path / "project", "create") as project:
        import_sources(project, [report, saved])
    app.open(tmp_path / "project")
    grid, inspector = app.label.browser.grid, app.label.inspector

    app.click_item(grid, 0)
    assert inspector.page.text() == "From a.pdf, page 2"
    [(page, image)] = inspector.page_view.sheets
    scale = image.height() / 800
    assert [side / scale for side in page.figure[0]] == [150, 200, 450, 425]
    assert 430 < page.caption[0][1] / scale < 440

    app.click(inspector.page)
    assert app.dialog.where.text() == "Page 2 of 2" and app.dialog.page.sheets[0][0].figure
    app.press("Left")
    assert app.dialog.where.text() == "Page 1 of 2" and not app.dialog.page.sheets[0][0].figure
    app.click_button("Open the PDF")
    app.press("Esc")

    app.click_item(grid, 1)
    assert inspector.page.text() == "From cats.html" and not inspector.page_view.isVisible()
    app.press("Ctrl+Shift+P")
    assert opened == [report, saved]

    write_pdf(report, [figure, PdfPage()])
    app.click_item(grid, 0)
    app.click(inspector.page_view)
    assert "has changed" in app.dialog.note.text() and not app.dialog.page.sheets[0][0].figure
    app.press("Esc")
    report.unlink()
    app.click(inspector.page)
    assert "the file is missing" in app.notices
