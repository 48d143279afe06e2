from types import SimpleNamespace

from dtgui.gui.widgets import meter
from dtgui.progress import Step


def test_a_stage_that_starts_again_is_timed_afresh(qtbot, monkeypatch):
    qtbot.addWidget(widget := meter.Meter())
    for second, done in [(0, 0), (10, 50), (600, 0), (610, 50)]:
        monkeypatch.setattr(meter, "time", SimpleNamespace(monotonic=lambda now=second: now))
        widget.show_step(Step("Reading", done, 100))
    assert widget.amount.text() == "50 of 100 · about 10 s left in this stage"
