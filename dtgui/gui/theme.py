"""The light and dark palettes, and the style sheet made from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from string import Template

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from dtgui.bundled import RESOURCES

APPEARANCES = ("system", "light", "dark")
_COLOURS = {  # light, dark
    "window": ("#f3f5f8", "#14171c"),
    "card": ("#ffffff", "#1e222a"),
    "hover": ("#eef1f5", "#282d37"),
    "line": ("#e2e6ec", "#2e343f"),
    "border": ("#cfd5de", "#414957"),
    "text": ("#1b2230", "#e7eaf0"),
    "muted": ("#5d687b", "#9da7b8"),
    "faint": ("#98a2b3", "#6b7585"),
    "accent": ("#2563eb", "#3570ec"),
    "accent_hover": ("#1d52c9", "#4a80f2"),
    "link": ("#1f5adb", "#86b0ff"),
    "tint": ("#e6eefe", "#22314f"),
    "right": ("#0b7f57", "#46cd99"),
    "right_tint": ("#e0f5ec", "#18372d"),
    "wrong": ("#c93d12", "#ff8a65"),
    "wrong_tint": ("#fde9e2", "#44241c"),
    "caution": ("#8f5b00", "#f0bd5a"),
    "caution_tint": ("#fdf3d9", "#3a3018"),
}
_ROLES = {
    "window": ("Window",),
    "card": ("Base", "Button", "ToolTipBase", "Light"),
    "hover": ("AlternateBase", "Midlight"),
    "border": ("Mid", "Dark"),
    "text": ("WindowText", "Text", "ButtonText", "ToolTipText"),
    "muted": ("PlaceholderText",),
    "accent": ("Highlight", "Accent"),
    "link": ("Link",),
}
_FONT_SCALES = {"display": 2.5, "figure": 1.6, "title": 1.18, "small": 0.9, "section": 0.82}
_SMALLEST_POINTS = 9.5
_ON_PAPER = ContextVar("on_paper", default=False)


@contextmanager
def on_paper() -> Iterator[None]:
    """What is drawn meanwhile has the light colours, whatever the window's."""
    token = _ON_PAPER.set(True)
    try:
        yield
    finally:
        _ON_PAPER.reset(token)


def is_dark() -> bool:
    return not _ON_PAPER.get() and QApplication.palette().window().color().lightness() < 128


def colour(name: str) -> QColor:
    return QColor(_COLOURS[name][is_dark()])


def icon(name: str) -> QIcon:
    return QIcon(str(RESOURCES / "icons" / f"{name}.svg"))


def small_font() -> QFont:
    font = QApplication.font()
    font.setPointSizeF(font.pointSizeF() * _FONT_SCALES["small"])
    return font


def apply_theme(appearance: str) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    system_is_dark = application.styleHints().colorScheme() == Qt.ColorScheme.Dark
    dark = system_is_dark if appearance == "system" else appearance == "dark"
    colours = {name: pair[dark] for name, pair in _COLOURS.items()}
    if not application.styleSheet():
        application.setStyle("Fusion")
        font = application.font()
        font.setPointSizeF(max(font.pointSizeF(), _SMALLEST_POINTS))
        application.setFont(font)
    points = application.font().pointSizeF()
    sizes = {name: f"{points * scale:.1f}" for name, scale in _FONT_SCALES.items()}
    template = Template((RESOURCES / "style.qss").read_text("utf-8"))
    sheet = template.substitute(colours | sizes, icons=(RESOURCES / "icons").as_posix())
    if sheet != application.styleSheet():
        application.setPalette(_palette(colours))
        application.setStyleSheet(sheet)


def _palette(colours: dict[str, str]) -> QPalette:
    palette = QPalette(QColor(colours["card"]), QColor(colours["window"]))
    for name, roles in _ROLES.items():
        for role in roles:
            palette.setColor(QPalette.ColorRole[role], QColor(colours[name]))
    palette.setColor(QPalette.ColorRole.HighlightedText, QColor("white"))
    for role in _ROLES["text"]:
        faint = QColor(colours["faint"])
        palette.setColor(QPalette.ColorGroup.Disabled, QPalette.ColorRole[role], faint)
    return palette
