"""The choices for a training run."""

from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from dtgui.gui.pages.train.feature_choice import FeatureChoice
from dtgui.gui.pages.train.method_settings import MethodSettings
from dtgui.gui.pages.train.source_choice import SourceChoice
from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import button, choice, field, guard_from_wheel
from dtgui.gui.widgets.layout import STRETCH, Part, column, frame, row
from dtgui.gui.widgets.text import label, section, tooltip
from dtgui.learners.catalogue import METHODS
from dtgui.project.runs.naming import LONGEST_NAME
from dtgui.project.runs.recipe import LARGEST_SEED, Recipe
from dtgui.project.runs.run import TEXT


class RecipeForm(QWidget):
    changed = Signal()
    unfolded = Signal(QWidget)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.feature_choice = FeatureChoice(session)
        self.method_box = choice("Method", ((one.title, name) for name, one in METHODS.items()))
        self._summary = label(role="small", wrap=True)
        self.tune, self.everything = QCheckBox("Tune"), QCheckBox("Train on everything")
        self.settings = MethodSettings()
        self.seed = QSpinBox(maximum=LARGEST_SEED)
        self.seed.setToolTip("The same seed gives the same metric.")
        self.refit = QCheckBox("Refit the codebooks")
        self.refit.setToolTip(
            tooltip("Learn the visual words anew from today’s training images, and extract again.")
        )
        self.settings.add_common("Seed", self.seed)
        self._advanced = frame(column(self.settings, self.refit))
        self.advanced = button("Advanced", self._toggle_advanced, "link")
        self.sources = SourceChoice(session)
        self.name = field("Name of the run", "Optional: made from the recipe")
        self.name.setMaxLength(LONGEST_NAME)
        parts = (
            *(section("Image features"), self.feature_choice, 4),
            self.sources,
            *(section("Method"), column(self.method_box, self._summary, spacing=4), 2),
            _explained(self.tune, "Tries several settings, on training images only."),
            _explained(self.everything, "For the final export. It has no figures of its own."),
            row(label("Name"), (self.name, 1)),
            *(row(self.advanced, STRETCH), self._advanced, STRETCH),
        )
        self.setLayout(column(*parts, spacing=8))
        guard_from_wheel(self.method_box)
        self.method_box.currentIndexChanged.connect(self._method_changed)
        self.feature_choice.changed.connect(self.changed)
        self.sources.changed.connect(self.changed)
        self.name.textChanged.connect(self.changed)
        self.everything.toggled.connect(self.changed)
        self._method_changed()
        self._toggle_advanced()

    @property
    def features(self) -> str:
        return self.feature_choice.features

    @property
    def method(self) -> str:
        return self.method_box.currentData()

    def choose(self, features: str | None, method: str | None) -> None:
        self.feature_choice.choose(features)
        if method in METHODS:
            self.method_box.setCurrentIndex(self.method_box.findData(method))

    def recipe(self) -> Recipe:
        return Recipe(
            features=self.features,
            method=self.method,
            seed=self.seed.value(),
            everything=self.everything.isChecked(),
            tune=self.tune.isChecked(),
            refit_codebooks=self.refit.isChecked(),
            settings=self.settings.changed_values(),
            learn_from={TEXT: 1} if self.method == "ed" else self.sources.sources,
        )

    def _method_changed(self) -> None:
        self._summary.setText(METHODS[self.method].summary)
        self.settings.show_settings(METHODS[self.method].settings)
        if self.isVisible():  # new controls would come last among the window's Tab stops
            self._order_tab_stops()
        self.changed.emit()

    def _order_tab_stops(self) -> None:
        for first, second in pairwise([self.advanced, *self.settings.controls.values(), self.seed]):
            QWidget.setTabOrder(first, second)

    def _toggle_advanced(self) -> None:
        opening = self._advanced.isHidden() and not self.advanced.icon().isNull()
        self._advanced.setVisible(opening)
        self.advanced.setIcon(icon("down" if opening else "forward"))
        if opening:
            self._order_tab_stops()
            self.unfolded.emit(self._advanced)


def _explained(control: Part, explanation: str) -> Part:
    return column(
        control, row(label(explanation, "small", wrap=True), margins=(24, 0, 0, 0)), spacing=1
    )
