import gc
import weakref

import pytest

from dtgui.gui.runtime import collector, on_screen


class Cycle:
    def __init__(self):
        self.itself = self


def test_garbage_that_has_grown_old_is_collected(app, qtbot, monkeypatch):
    cycle = Cycle()
    watched = weakref.ref(cycle)
    gc.collect(1)  # which moves it to the oldest generation
    del cycle
    gc.collect(1)
    assert watched() is not None and not gc.isenabled()
    monkeypatch.setattr(collector, "_SECONDS_BETWEEN_FULL", 0)
    qtbot.waitUntil(lambda: watched() is None)


@pytest.mark.parametrize("failure", [MemoryError, PermissionError, ZeroDivisionError])
def test_one_failed_decode_stops_no_other_thumbnail(app, imported_folder, monkeypatch, failure):
    decode = on_screen.thumbnail

    def failing(project, path, *rest):
        if path.endswith("balls_00.png"):
            raise failure
        return decode(project, path, *rest)

    monkeypatch.setattr(on_screen, "thumbnail", failing)
    app.expects_fault = failure is ZeroDivisionError
    app.open(imported_folder)
    session, ids = app.session, app.label.browser.grid.ids
    for _ in range(3):  # for the rows, then for the pictures
        pictures = [
            (row := session.rows.get(one)) and session.thumbnails.get(row, 96) for one in ids
        ]
        app.settle()
    assert [picture.isNull() for picture in pictures] == [True] + [False] * 63
    assert app.log.exists() == app.expects_fault
