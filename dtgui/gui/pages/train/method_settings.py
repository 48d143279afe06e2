"""A control for each of a method's settings."""

from PySide6.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QFormLayout, QSpinBox, QWidget

from dtgui.gui.widgets.controls import choice, guard_from_wheel
from dtgui.gui.widgets.text import label, tooltip
from dtgui.learners.setting import Setting, Value

_Control = QComboBox | QCheckBox | QSpinBox | QDoubleSpinBox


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
