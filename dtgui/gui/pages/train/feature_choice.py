"""Choosing the image features: three plain choices with their costs, and the rest in a menu."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QButtonGroup, QMenu, QRadioButton, QWidget

from dtgui.encoders.image.catalogue import FEATURES, FILE_KINDS, feature_kind, new_encoder
from dtgui.encoders.networks.published import MODELS, PublishedModel
from dtgui.encoders.networks.weights import WeightsUnavailable, choose_weights_folder, find_weights
from dtgui.errors import DtguiError
from dtgui.gui import choosers
from dtgui.gui.runtime.worker import Task
from dtgui.gui.session import Session
from dtgui.gui.widgets.controls import button
from dtgui.gui.widgets.layout import STRETCH, Part, column, frame, row
from dtgui.gui.widgets.text import label, literal
from dtgui.progress import Progress
from dtgui.project.runs.recipe import Recipe
from dtgui.wording import duration, file_size
from dtgui.workflow.index.feature_costs import FeatureCost, feature_costs

_RECOMMENDED = "siglip2"
_PLAIN = (_RECOMMENDED, "dinov2", "classic")  # the best first
_INDENT = (24, 0, 0, 0)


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
        if folder := choosers.choose_folder(self, title):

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
        if file := choosers.choose_file(self, title, f"{title} ({patterns})"):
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
