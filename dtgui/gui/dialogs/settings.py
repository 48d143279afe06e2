"""The project's language and held-out share."""

from PySide6.QtWidgets import QSpinBox, QWidget

from dtgui.encoders.text.languages import LANGUAGES
from dtgui.gui.dialogs.base import Dialog
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import choice
from dtgui.gui.widgets.text import label
from dtgui.project.content.split import set_held_out_share
from dtgui.project.settings import set_language


class SettingsDialog(Dialog):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Project settings", "Apply")
        self._session = session
        titles = {name: name.title() for name in LANGUAGES}
        titles |= {"auto": "Detect from the texts", "none": "Other (no stemming)"}
        self.language = choice("Language", ((title, name) for name, title in titles.items()))
        self.language.setCurrentIndex(self.language.findData(session.overview.language))
        self._share = round(100 * session.overview.held_out_share)
        self.share = QSpinBox(maximum=100, singleStep=5, suffix=" %", value=self._share)
        self.share.setAccessibleName("Held-out share")
        about_language = (
            "Joins the forms of a word, such as “bird” and “birds”. Chinese, Japanese and Thai "
            "are recognised whatever you choose."
        )
        about_share = (
            "Held-out images are never trained on, and make the figures. A split column, and "
            "images that you have moved, keep their side."
        )
        self.lay_out(
            *(label("Language of the texts", "strong"), self.language),
            *(label(about_language, "small", wrap=True), 6),
            *(
                label("Held-out share", "strong"),
                self.share,
                label(about_share, "small", wrap=True),
            ),
        )
        self.setMinimumWidth(440)

    def proceed(self) -> None:
        self._session.edit(set_language, self.language.currentData())
        if self.share.value() != self._share:
            self._session.edit(set_held_out_share, self.share.value() / 100)
        self.accept()
