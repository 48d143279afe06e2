"""The choices for a training run."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import (
    QButtonGroup,
    QCheckBox,
    QComboBox,
    QDoubleSpinBox,
    QFormLayout,
    QMenu,
    QRadioButton,
    QSpinBox,
    QWidget,
)

from dtgui.encoders.image.catalogue import FEATURES, FILE_KINDS, feature_kind, new_encoder
from dtgui.encoders.networks.published import MODELS, PublishedModel
from dtgui.encoders.networks.weights import WeightsUnavailable, choose_weights_folder, find_weights
from dtgui.errors import DtguiError
from dtgui.gui import desktop
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.theme import icon
from dtgui.gui.widgets.controls import button, choice, field, guard_from_wheel
from dtgui.gui.widgets.layout import STRETCH, Part, column, empty_out, frame, row
from dtgui.gui.widgets.text import label, literal, section, tooltip
from dtgui.learners.catalogue import METHODS, Setting, Value
from dtgui.progress import Progress
from dtgui.project.runs.registry import LONGEST_NAME
from dtgui.project.runs.run import LARGEST_SEED, PICTURES, TEXT, Recipe
from dtgui.wording import duration, file_size
from dtgui.workflow.index.extraction import FeatureCost, feature_costs

_RECOMMENDED = "siglip2"
_PLAIN = (_RECOMMENDED, "dinov2", "classic")  # the best first
_INDENT = (24, 0, 0, 0)

_HINT = "Tick a label group to bring its categories closer. Compare then has a slider for each."

_Control = QComboBox | QCheckBox | QSpinBox | QDoubleSpinBox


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


# Choosing the image features: three plain choices with their costs, and the rest in a menu.


class FeatureChoice(QWidget):
    changed = Signal()
    _fell_back = Signal(str, str)  # from the worker: to these features, for this reason

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.radios = {name: QRadioButton(FEATURES[name].title) for name in _PLAIN}
        self.costs = {name: label(" ", "small", wrap=True) for name in _PLAIN}
        self.other, self._other_name = QRadioButton(), ""
        self._other_summary = label(role="small", wrap=True)
        self._other_row = frame(
            column(self.other, row(self._other_summary, margins=_INDENT), spacing=1)
        )
        self._other_row.hide()
        self.notice = label(role="caution", wrap=True)
        self.notice.hide()
        self.menu = self._more_menu()
        self.more = button("Other features…", self._open_menu, "link")
        parts = (*map(self._explained, _PLAIN), self._other_row, self.notice)
        self.setLayout(column(*parts, row(self.more, STRETCH)))
        group = QButtonGroup(self)
        for radio in (*self.radios.values(), self.other):
            group.addButton(radio)
        self.radios[_RECOMMENDED].setChecked(True)
        if active := session.overview.active:
            self.choose(active.features)
        group.buttonToggled.connect(self.changed)
        group.buttonClicked.connect(self.notice.hide)
        self._fell_back.connect(self._tell_of_fallback)
        session.changed.connect(self._estimate)

    @property
    def features(self) -> str:
        checked = (name for name, radio in self.radios.items() if radio.isChecked())
        return next(checked, self._other_name)

    def choose(self, features: str | None) -> None:
        try:
            kind = feature_kind(features or self.features)
        except DtguiError:  # only another program has registered them
            return
        if kind.name not in self.radios:
            self._other_name = kind.name
            self.other.setText(literal(kind.title))
            self.other.setToolTip(str(kind.file or ""))
            self._other_summary.setText(kind.summary)
            self._other_row.show()
        self.radios.get(kind.name, self.other).setChecked(True)

    def with_fallback(self, recipe: Recipe) -> Callable[[Progress], Recipe]:
        """For the worker: the recipe, or the next best if a first SigLIP 2 run cannot have it."""
        in_use = any(run.features == _RECOMMENDED for run in self._session.overview.runs)
        self.notice.hide()

        def available(progress: Progress) -> Recipe:
            try:
                if recipe.features == _RECOMMENDED and not in_use:
                    new_encoder(_RECOMMENDED).prepare(progress)
            except WeightsUnavailable as error:
                features = "dinov2" if find_weights(MODELS["dinov2"]) else "classic"
                self._fell_back.emit(features, error.cause)
                return replace(recipe, features=features)
            return recipe

        return available

    def choose_weights(self, model: PublishedModel | None = None) -> None:
        """Of the chosen features' model, unless one is named."""
        named = (MODELS[name] for name in self.features.split("+") if name in MODELS)
        wanted = model or next(named, MODELS[_RECOMMENDED])
        title = f"The folder with {wanted.title}’s {wanted.file_names}"
        if folder := desktop.choose_folder(self, title):

            def chosen(_: None) -> None:
                self._session.informed.emit(f"{wanted.title} will be read from {folder}.")
                self.notice.hide()
                self._estimate()

            self._session.upkeep.submit(
                Task(lambda _: choose_weights_folder(wanted, folder), chosen)
            )

    def showEvent(self, event: QShowEvent) -> None:
        self._estimate()

    def _explained(self, name: str) -> Part:
        badge = [label("Recommended", "badge")] if name == _RECOMMENDED else []
        summary = label(FEATURES[name].summary, "small", wrap=True)
        details = column(summary, self.costs[name], spacing=1, margins=_INDENT)
        return column(row(self.radios[name], *badge, STRETCH), details, spacing=1)

    def _more_menu(self) -> QMenu:
        menu = QMenu(self)
        for name in ("siglip2+dinov2", *(name for name in FEATURES if name not in _PLAIN)):
            menu.addAction(literal(feature_kind(name).title), partial(self.choose, name))
        menu.addSeparator()
        for text, kind in (("Your own ONNX model…", "onnx"), ("Your own vectors…", "vectors")):
            menu.addAction(text, partial(self._choose_file, text[:-1], kind))
        menu.addSeparator()
        for model in MODELS.values():
            text = f"{model.title} weights from a folder…"
            menu.addAction(text, partial(self.choose_weights, model))
        return menu

    def _open_menu(self) -> None:
        self.menu.popup(self.more.mapToGlobal(self.more.rect().bottomLeft()))

    def _choose_file(self, title: str, kind: str) -> None:
        patterns = " ".join(f"*{suffix}" for suffix, one in FILE_KINDS.items() if one.name == kind)
        if file := desktop.choose_file(self, title, f"{title} ({patterns})"):
            self.choose(str(file))

    def _estimate(self) -> None:
        if self.isVisible():
            project = self._session.project
            task = Task(lambda _: feature_costs(project), self._show_costs)
            self._session.upkeep.submit(task, key="feature costs")

    def _show_costs(self, costs: dict[str, FeatureCost]) -> None:
        any_images = bool(self._session.overview.counts["all"])
        for name, cost in costs.items():
            size = f"{file_size(cost.download)} download" if cost.download else "No download"
            parts = [size, _time_needed(cost)] if any_images else [size]
            self.costs[name].setText(" · ".join(parts))

    def _tell_of_fallback(self, features: str, cause: str) -> None:
        self.choose(features)
        message = f"{cause} Using {FEATURES[features].title} features instead."
        self.notice.setText(message)
        self.notice.show()
        self._session.informed.emit(message)


def _time_needed(cost: FeatureCost) -> str:
    if not cost.images:
        return "these images are done"
    rough = "a few seconds" if cost.seconds < 10 else f"about {duration(cost.seconds)}"
    return f"{rough} for these images"


# Choosing what to learn from: the text, and any of the label groups.


class SourceChoice(QWidget):
    """Shows only where there is a choice."""

    changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.boxes: dict[str, QCheckBox] = {}
        self._list = column(spacing=4)
        hint = label(_HINT, "small", wrap=True)
        self.setLayout(column(section("Learn from"), self._list, hint, spacing=4))
        session.changed.connect(self._follow)
        self._follow()

    @property
    def sources(self) -> dict[str, float]:
        """With nothing ticked, the pictures teach alone."""
        return dict.fromkeys(self._ticked or [PICTURES], 1.0)

    @property
    def _ticked(self) -> list[str]:
        return [source for source, box in self.boxes.items() if box.isChecked()]

    def _follow(self) -> None:
        names = [
            group.name
            for group in self._session.overview.groups
            if group.name not in (TEXT, PICTURES)
        ]
        if list(self.boxes) == [TEXT, *names]:
            return
        ticked = set(self._ticked) & {TEXT, *names} or {TEXT}
        empty_out(self._list)
        titles = {TEXT: "The pictures and their text"} | {
            name: f"The labels in “{name[:30]}”" for name in names
        }
        self.boxes = {source: QCheckBox(literal(title)) for source, title in titles.items()}
        for source, box in self.boxes.items():
            box.setChecked(source in ticked)
            box.toggled.connect(self.changed)
            self._list.addWidget(box)
        if self.parent() or not names:
            self.setVisible(bool(names))
        self.changed.emit()


# A control for each of a method's settings.


class MethodSettings(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._settings: tuple[Setting, ...] = ()
        self.controls: dict[str, _Control] = {}
        self._form = QFormLayout(self, verticalSpacing=6)
        self._form.setContentsMargins(0, 0, 0, 0)

    def add_common(self, title: str, control: QWidget) -> None:
        """A row that stays, below those of the method."""
        control.setAccessibleName(title)
        guard_from_wheel(control)
        self._form.addRow(label(title), control)

    def show_settings(self, settings: tuple[Setting, ...]) -> None:
        if settings == self._settings:
            return
        for control in self.controls.values():
            self._form.removeRow(control)
        self._settings, self.controls = settings, {one.name: _control(one) for one in settings}
        for position, setting in enumerate(settings):
            title, control = label(setting.title), self.controls[setting.name]
            for widget in (title, control):
                widget.setToolTip(tooltip(setting.tooltip))
            control.setAccessibleName(setting.title)
            control.setMinimumWidth(120)
            guard_from_wheel(control)
            self._form.insertRow(position, title, control)

    def changed_values(self) -> dict[str, Value]:
        """Those left at their default are free for tuning to choose."""
        values = ((one, _value(self.controls[one.name])) for one in self._settings)
        return {setting.name: value for setting, value in values if value != setting.default}


class _Number(QDoubleSpinBox):
    def textFromValue(self, value: float) -> str:
        return self.locale().toString(value, "f", self.decimals()).rstrip("0").rstrip(".,")


def _control(setting: Setting) -> _Control:
    default, low, high = setting.default, setting.minimum or 0, setting.maximum or 0
    if isinstance(default, str):
        box = choice(setting.title, ((name.capitalize(), name) for name in setting.choices))
        box.setCurrentIndex(setting.choices.index(default))
        return box
    if isinstance(default, bool):
        switch = QCheckBox()
        switch.setChecked(default)
        return switch
    if isinstance(default, int):
        return QSpinBox(minimum=int(low), maximum=int(high), value=default)
    number = _Number()
    number.setDecimals(6)
    number.setRange(low, high)
    number.setValue(default)
    number.setSingleStep(default / 4 or 0.05)
    return number


def _value(control: _Control) -> Value:
    if isinstance(control, QComboBox):
        return control.currentData()
    return control.isChecked() if isinstance(control, QCheckBox) else control.value()
