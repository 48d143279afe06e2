"""The text of the files whose encoding was guessed, and the choice of another encoding."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from dtgui.gui.widgets.controls import choice
from dtgui.gui.widgets.layout import column, row
from dtgui.gui.widgets.text import label
from dtgui.gui.widgets.text_table import TextTable
from dtgui.sources.record import EncodingGuess
from dtgui.wording import counted

_ENCODINGS = {
    "cp1252": "Western European (Windows)",
    "mac-roman": "Western European (Mac)",
    "cp850": "Western European (DOS)",
    "cp1250": "Central European (Windows)",
    "iso8859-2": "Central European (ISO)",
    "cp1257": "Baltic",
    "cp1254": "Turkish",
    "cp1251": "Cyrillic (Windows)",
    "koi8-r": "Cyrillic (KOI8)",
    "cp866": "Cyrillic (DOS)",
    "cp1253": "Greek",
    "cp1255": "Hebrew",
    "cp1256": "Arabic",
    "cp874": "Thai",
    "cp1258": "Vietnamese",
    "gb18030": "Chinese, simplified",
    "big5hkscs": "Chinese, traditional",
    "cp932": "Japanese (Shift JIS)",
    "euc_jp": "Japanese (EUC)",
    "cp949": "Korean",
    "utf-8": "Unicode",
}


class EncodingChooser(QWidget):
    changed = Signal(object)  # an encoding, or None to have each file's guessed

    def __init__(self) -> None:
        super().__init__()
        self.explanation = label(wrap=True)
        options = [(f"{title} · {name}", name) for name, title in _ENCODINGS.items()]
        self.encoding = choice("Encoding", [("Guess for each file", None), *options])
        self.encoding.activated.connect(self._announce)
        self.samples = TextTable("Text as it was read", ("File", "Read as", "Text"), (200, 120))
        top = row((self.explanation, 1), self.encoding, spacing=16)
        self.setLayout(column(top, (self.samples, 1), margins=4))

    def show_guesses(self, guesses: list[EncodingGuess], chosen: str | None) -> None:
        self.explanation.setText(
            f"{counted(len(guesses), 'file')} did not say how the letters are encoded."
            " If the text below looks wrong, choose the encoding of its language."
        )
        if chosen and self.encoding.findData(chosen) < 0:  # from the command line
            self.encoding.addItem(chosen, chosen)
        self.encoding.setCurrentIndex(self.encoding.findData(chosen) if chosen else 0)
        self.samples.show_rows(
            [(guess.path.name, guess.encoding or "not text", guess.sample) for guess in guesses]
        )

    def _announce(self) -> None:
        self.changed.emit(self.encoding.currentData())
