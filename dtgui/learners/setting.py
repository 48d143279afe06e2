"""A method's adjustable setting, as the window and the command line offer it."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

Value = bool | int | float | str


@dataclass(frozen=True)
class Setting:
    """A parameter of a method that a recipe may set.

    `name` is the parameter's; `title` and `tooltip` show in the window. The type of `default` is
    the setting's type. A number needs a `minimum` and a `maximum`, and a string its `choices`.
    """

    name: str
    title: str
    tooltip: str
    default: Value
    minimum: float | None = None
    maximum: float | None = None
    choices: tuple[str, ...] = ()

    def problem(self, value: Any) -> str:
        """Why `value` will not do, or "" if it will."""
        if self.choices:
            fits = isinstance(value, str) and value in self.choices
            wanted = f"one of {', '.join(self.choices)}"
        elif isinstance(self.default, bool):
            fits, wanted = value in (True, False), "true or false"
        else:
            whole = isinstance(self.default, int)
            fits = isinstance(value, Integral if whole else Real)
            fits = fits and self.minimum <= value <= self.maximum
            kind = "a whole number" if whole else "a number"
            wanted = f"{kind} from {self.minimum:,} to {self.maximum:,}"
        return "" if fits else f"The setting {self.name} must be {wanted}, not {value!r}."
